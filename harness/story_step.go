package harness

import (
	"fmt"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/trace"
)

// A StoryStep is one event of a counterexample.
type StoryStep struct {
	Text string `json:"text"`
	// Seconds is the time of the event on the run's clock, or nil if it has none.
	Seconds *float64 `json:"time_seconds,omitempty"`
}

// newStoryStep returns a step at the first of times, if there is one.
func newStoryStep(text string, times ...time.Duration) StoryStep {
	step := StoryStep{Text: text}
	if len(times) > 0 {
		step.Seconds = new(times[0].Round(time.Microsecond).Seconds())
	}
	return step
}

func newEventSteps(lines []counterexampleLine) (steps []StoryStep) {
	for _, line := range lines {
		steps = append(steps, newStoryStep(fmt.Sprintf("At %s, %s.", trace.Clock(line.time), line.text), line.time))
	}
	return steps
}

func newFailureStep(failure checkers.Result) StoryStep {
	text := fmt.Sprintf("The check %q fails: %s", failure.Name, failure.Explanation)
	if failure.Witness == nil {
		failure = failure.WithWitness(checkers.InferWitness(failure.Explanation))
	}
	return newStoryStep(text, failure.Witness.Times...)
}

// setStory sets StorySteps to steps, and Story to the same as numbered lines.
func (r *Result) setStory(steps []StoryStep) {
	r.StorySteps = steps
	r.Story = nil
	for i, step := range steps {
		r.Story = append(r.Story, fmt.Sprintf("%d. %s", i+1, strings.ReplaceAll(step.Text, "\n", "\n   ")))
	}
}
