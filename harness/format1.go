package harness

import (
	"fmt"
	"strings"

	"example.com/squall/checkers"
)

// Migrate completes a result that was read from a file. It infers the witness of
// each failure that has none, as in format 1 and in a user's check that attaches
// none, and the story's steps, which format 1 stores only as numbered lines.
func (r *Result) Migrate() {
	for i, check := range r.Checks {
		if check.Verdict == checkers.Fail && check.Witness == nil {
			r.Checks[i] = check.WithWitness(checkers.InferWitness(check.Explanation))
		}
	}
	if len(r.StorySteps) > 0 {
		return
	}
	for i, line := range r.Story {
		text := strings.TrimPrefix(line, fmt.Sprintf("%d. ", i+1))
		text = strings.ReplaceAll(text, "\n   ", "\n")
		r.StorySteps = append(r.StorySteps, newStoryStep(text, checkers.InferWitness(text).Times...))
	}
}
