package workloads

import (
	"context"
	"errors"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/checkers/predicate"
	"example.com/squall/trace/computation"
)

// Invariant checks that a question of package [predicate], such as
// "never(count(critical) >= 2)", is true of the run. Unlike [Always] it covers
// every interleaving that fits the algorithm's messages. A node's step is one
// event, and the variables of a faulty node are left out.
func Invariant(name, question string) Check {
	return Check{Order: CausalOrder, ReadsMessages: true, Judge: func(ctx context.Context, r *Run) checkers.Result {
		c, answer, err := r.detectPredicate(ctx, question, computation.View{AtomicSteps: true})
		switch question := strings.TrimSpace(question); {
		case err != nil:
			result := checkers.Undecided(name, "%v", err)
			// A run that was cut short may only not have come to the variable yet.
			_, mistake := errors.AsType[*predicate.Error](err)
			result.InvalidInvariant = mistake && r.Finished
			return result
		case answer.UnknownReason != "":
			return checkers.Undecided(name, "%s: %s", question, answer.UnknownReason)
		case answer.Holds && answer.VacuousReason != "":
			return checkers.Undecided(name, "%s: %s", question, answer.VacuousReason)
		case answer.Holds:
			return checkers.Passed(name)
		case !answer.IsFinal && !r.Finished:
			return checkers.Undecided(name, "%s is false so far, but the run has not finished", question)
		default:
			explanation := question + " is false"
			if details := answer.FormatWitness(c); details != "" {
				explanation += ": " + details
			}
			return checkers.Failed(name, "%s", explanation).WithWitness(answer.BuildWitness(question, c))
		}
	}}
}

func (r *Run) detectPredicate(ctx context.Context, question string, view computation.View) (*computation.Computation, predicate.Result, error) {
	c, err := computation.FromTrace(r.Trace, r.Nodes, r.Faulty, view)
	if err != nil {
		return nil, predicate.Result{}, err
	}
	answer, err := predicate.Detect(ctx, c, question, checkers.Budget{})
	return c, answer, err
}
