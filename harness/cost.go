package harness

import "example.com/squall/trace"

// Costs are an algorithm's textbook costs, which a benchmark shows beside what
// it measures. They are for one operation or, in a workload without clients, for the whole run.
type Costs struct {
	Messages Formula
	// Counts picks the sends that Messages is about, if those are not all the
	// algorithm's own: a link layer's, or all but a program's. A benchmark counts only them.
	Counts func(*trace.Event) bool
	// Chain is the longest chain of messages in which each may have caused the next.
	Chain Formula
}

func (c *Costs) includesSend(send *trace.Event) bool {
	if c.Counts != nil {
		return c.Counts(send)
	}
	return send.Layer == trace.Algorithm
}

// A Formula is a cost that depends on the size of the cluster. The zero Formula says that there is none.
type Formula struct {
	Text string // as in "2(n-1)"
	// Of returns the least and the most that it gives for n nodes.
	Of func(n int) (least, most int)
}

// Exactly returns a formula that gives one number.
func Exactly(text string, of func(n int) int) Formula {
	return Formula{text, func(n int) (int, int) { return of(n), of(n) }}
}
