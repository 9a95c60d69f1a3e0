package reports

import (
	"fmt"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

// describeCosts words the asynchronous time of a run without clients and, on a synchronizer, what that added.
func describeCosts(r *harness.Result) []string {
	c := r.Rounds
	switch {
	case r.Verdict != checkers.Pass || r.Chain == 0:
		return nil
	case c == nil:
		return []string{fmt.Sprintf("The longest chain of messages between nodes is %d.", r.Chain)}
	}
	return []string{
		fmt.Sprintf("Messages on %s: M = M_A + M_0 + T_A·M_s = %d + %d + %d·%.4g = %d.",
			c.Synchronizer, c.OwnMessages, c.SetUpMessages, c.Rounds, c.MessagesPerRound, c.Messages),
		fmt.Sprintf("Time on %s: T = T_0 + T_A·T_s = %d + %d·%.4g = %d hops.", c.Synchronizer, c.SetUpHops, c.Rounds, c.HopsPerRound, c.Hops),
	}
}
