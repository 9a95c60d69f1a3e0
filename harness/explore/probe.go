package explore

import (
	"math/rand/v2"
	"slices"
)

// stepsPerOptionalEvent is how many steps a probe takes for each that may be optional.
const stepsPerOptionalEvent = 16

// RunRandomSchedule runs one random schedule to its end. It proves nothing, but it reaches
// depths and corners that a search would come to only after a long time.
func RunRandomSchedule(system System, random *rand.Rand) {
	system.Reset()
	var enabled []Event
	for optional := func(e Event) bool { return e.Optional }; ; {
		enabled = system.Enabled(enabled[:0])
		if random.IntN(stepsPerOptionalEvent) > 0 {
			enabled = slices.DeleteFunc(enabled, optional)
		}
		if len(enabled) == 0 {
			return
		}
		system.Take(enabled[random.IntN(len(enabled))])
	}
}
