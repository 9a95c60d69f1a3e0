package explore

import "math/rand/v2"

// Choices enumerates what a system leaves open besides its schedule, such as its
// inputs and its traitors' moves. It holds one answer for each choicePoint, and is
// searched under those; Next then turns it like an odometer.
//
// A choicePoint is named by who asks and by how many that chooser has asked before,
// so it keeps its name in whatever order the actors step.
type Choices struct {
	random              *rand.Rand
	choicePoints        []choicePoint // in the order first asked
	choosers            []chooser
	hasOutOfRangeChoice bool // an answer of this run was too great for its choicePoint
}

type choicePoint struct{ chooser, choice, optionCount int }

type chooser struct {
	choicePoints []int // indices
	choiceCount  int   // in this run
}

// NewRandomChoices returns choices that are drawn anew each time.
func NewRandomChoices(random *rand.Rand) *Choices { return &Choices{random: random} }

// Rewind begins a run.
func (c *Choices) Rewind() {
	c.hasOutOfRangeChoice = false
	for i := range c.choosers {
		c.choosers[i].choiceCount = 0
	}
}

// Choose answers the chooser's next choicePoint with a number from 0 to n-1.
func (c *Choices) Choose(who, n int) int {
	if c.random != nil {
		return c.random.IntN(n)
	}
	for len(c.choosers) <= who {
		c.choosers = append(c.choosers, chooser{})
	}
	a := &c.choosers[who]
	if a.choiceCount == len(a.choicePoints) {
		a.choicePoints, c.choicePoints = append(a.choicePoints, len(c.choicePoints)), append(c.choicePoints, choicePoint{chooser: who})
	}
	q := &c.choicePoints[a.choicePoints[a.choiceCount]]
	a.choiceCount++
	// In another schedule, the same name may stand for a wider or a narrower choicePoint.
	q.optionCount = max(q.optionCount, n)
	if q.choice >= n {
		c.hasOutOfRangeChoice = true
		return 0
	}
	return q.choice
}

// IsDuplicateRun reports whether the run ignored an answer, and so is also a run under other answers.
func (c *Choices) IsDuplicateRun() bool {
	for _, a := range c.choosers {
		for _, unasked := range a.choicePoints[a.choiceCount:] {
			if c.choicePoints[unasked].choice != 0 {
				return true
			}
		}
	}
	return c.hasOutOfRangeChoice
}

// Next moves on to other answers, once every schedule has been run with these. It reports whether there are any.
func (c *Choices) Next() bool {
	for ; len(c.choicePoints) > 0; c.choicePoints = c.choicePoints[:len(c.choicePoints)-1] {
		last := &c.choicePoints[len(c.choicePoints)-1]
		last.choice++
		if last.choice < last.optionCount {
			return true
		}
		a := &c.choosers[last.chooser]
		a.choicePoints = a.choicePoints[:len(a.choicePoints)-1]
	}
	return false
}
