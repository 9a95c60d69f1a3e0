package pbft

import (
	"context"
	"fmt"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// formatDigestLabel names a batch or a state in the trace. It has the number in it, as only a variable that changes is recorded.
func formatDigestLabel(n seqNumber, d node.Digest) string {
	if d == nullDigest {
		return fmt.Sprintf("%d:null", n)
	}
	return fmt.Sprintf("%d:%.6x", n, string(d))
}

// newSameOrderCheck checks that correct replicas execute the same batch, and reach the
// same state, under each sequence number. It sees a split that the clients' votes hide.
func newSameOrderCheck() workloads.Check {
	const name = "same-order"
	type question struct{ variable, seq string }
	type answer struct {
		from   node.ID
		digest string
	}
	return workloads.Check{Order: workloads.CausalOrder, Judge: func(_ context.Context, r *workloads.Run) checkers.Result {
		answers := map[question]answer{}
		compared := false
		for e := range r.Trace.IterateChanges(r.Faulty) {
			for _, variable := range []string{executedBatchVariable, checkpointStateVariable} {
				text, changed := trace.Get[string](e, variable)
				seq, digest, _ := strings.Cut(text, ":")
				switch first, answered := answers[question{variable, seq}]; {
				case !changed:
				case !answered:
					answers[question{variable, seq}] = answer{e.Node, digest}
				case digest != first.digest:
					witness := checkers.NewWitness("divergent-"+variable, e.Node, first.from).WithTimes(e.Time)
					return checkers.Failed(name, "at %s, %v has the %s %s for sequence number %s, but %v had %s",
						trace.Clock(e.Time), e.Node, variable, digest, seq, first.from, first.digest).WithWitness(witness)
				default:
					compared = compared || e.Node != first.from
				}
			}
		}
		if !compared {
			return checkers.Undecided(name, "no two correct replicas executed the same sequence number")
		}
		return checkers.Passed(name)
	}}
}
