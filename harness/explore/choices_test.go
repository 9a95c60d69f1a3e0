package explore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"example.com/squall/harness/explore"
)

// A runChoiceProgram is a seeded program that asks up to four questions. Who asks
// next, and among how many options, depends on its schedule and on the answers so far.
func runChoiceProgram(seed uint64, schedule int, choose func(who, n int) int) (transcript string) {
	state := uint64(schedule)
	for range 4 {
		random := rand.New(rand.NewPCG(seed, state))
		if random.IntN(6) == 0 {
			break
		}
		who := random.IntN(3)
		answer := choose(who, 1+random.IntN(3))
		state, transcript = 8*(state+1)+uint64(answer), transcript+fmt.Sprint(answer)
	}
	return fmt.Sprint(schedule, ":", transcript)
}

func TestChoicesCoverEachRunOnce(t *testing.T) {
	const schedules = 3
	for seed := range uint64(300) {
		want := map[string]int{}
		for answers := range 3 * 3 * 3 * 3 {
			for schedule := range schedules {
				rest := answers
				want[runChoiceProgram(seed, schedule, func(_, n int) (answer int) {
					answer, rest = rest%3%n, rest/3
					return answer
				})] = 1
			}
		}
		got := map[string]int{}
		for choices, more := new(explore.Choices), true; more; more = choices.Next() {
			for schedule := range schedules {
				choices.Rewind()
				if run := runChoiceProgram(seed, schedule, choices.Choose); !choices.IsDuplicateRun() {
					got[run]++
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}
