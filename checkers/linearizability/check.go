// Package linearizability decides whether a history could have come from one
// object on which each operation took effect at some instant between its call
// and its completion.
//
// A history is split by key into objects. Each object goes to the fastest
// method that is exact for it: a monitor when values are unique, a search among
// the open operations when they repeat, and Porcupine for the rest.
package linearizability

import (
	"context"
	"errors"
	"math"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

const name = "linearizable"

// Check judges a history, each key by itself. Within its budget it gives the
// same result every time, witness included. The error, a [*history.Error], is
// for a history that is malformed or does not fit the model.
func Check(ctx context.Context, h history.History, m Model, budget checkers.Budget) (checkers.Result, error) {
	result, _, err := Explain(ctx, h, m, budget)
	return result, err
}

// Explain is [Check], and also returns the witness of a failure, to be drawn.
func Explain(ctx context.Context, h history.History, m Model, budget checkers.Budget) (checkers.Result, *Witness, error) {
	if m.decide == nil {
		return checkers.Result{}, nil, errors.New("the zero Model cannot judge a history")
	}
	meter := budget.StartTracker(ctx)
	all, err := splitByObject(h, &m)
	if err != nil {
		return checkers.Result{}, nil, err
	}
	if !all.hasSuccess {
		return checkers.NewNoSuccessResult(name, len(all.operations)), nil, nil
	}
	if !all.hasObservation {
		return checkers.NewNoObservationResult(name), nil, nil
	}

	// Objects take turns with a growing quota, so that a hard one cannot use up
	// the budget while another holds a plain violation.
	var stopped []objectResult
	waiting := all.objects
	for quota := int64(64); len(waiting) > 0; quota *= 16 {
		var unfinished []*object
		for i, o := range waiting {
			allowed := stepBudget{tracker: meter, remainingSteps: quota * int64(len(o.ops)+256)}
			if i == len(waiting)-1 && len(unfinished) == 0 {
				allowed.remainingSteps = math.MaxInt64
			}
			switch out := m.decide(o, &allowed); {
			case out.modelErr != nil:
				return checkers.Result{}, nil, out.modelErr
			case out.witness != nil:
				witness := checkers.NewOperationWitness(out.witness.kind, o.history, out.witness.Operations()...)
				return checkers.Failed(name, "%s", out.witness.formatExplanation()).WithWitness(witness), out.witness, nil
			case errors.Is(out.stopErr, errStepLimit):
				unfinished = append(unfinished, o)
			case out.stopErr != nil:
				stopped = append(stopped, out)
			}
		}
		waiting = unfinished
	}
	if len(stopped) > 0 {
		return checkers.Undecided(name, "%s", stopped[0].describeProgress(len(stopped), len(all.objects))), nil, nil
	}
	return checkers.Passed(name), nil, nil
}

// An objectResult is what became of one object. The zero outcome is a pass.
type objectResult struct {
	witness  *Witness
	modelErr error // the user's model panicked

	stopErr    error // why there is no answer
	object     *object
	stuckEvent int32 // the event that the search could not get past
}

func (o *object) newStoppedResult(event int32, reason error) objectResult {
	return objectResult{stopErr: reason, object: o, stuckEvent: event}
}

// errStepLimit ends an attempt that has had its share of steps.
var errStepLimit = errors.New("out of steps")

// A stepBudget is what an attempt may spend. Steps, unlike time, are the same on every machine.
type stepBudget struct {
	tracker        *checkers.BudgetTracker
	remainingSteps int64

	usedBytes, parentBytes int64 // bytes of this search, and of the one that it is a side job of
}

// consumeStep takes one step of a search that holds this many bytes.
func (a *stepBudget) consumeStep(bytes int64) error {
	a.remainingSteps--
	if a.remainingSteps < 0 {
		return errStepLimit
	}
	a.usedBytes = a.parentBytes + bytes
	if a.remainingSteps%128 == 0 || a.usedBytes > a.tracker.Memory {
		return a.tracker.CheckLimits(a.usedBytes)
	}
	return nil
}

// newSubBudget returns an stepBudget of at most this many steps for a side job.
func (a *stepBudget) newSubBudget(steps int64) *stepBudget {
	return &stepBudget{tracker: a.tracker, remainingSteps: steps, usedBytes: a.usedBytes, parentBytes: a.usedBytes}
}

// filterOps returns the operations that keep accepts.
func filterOps(ops []op, keep func(op) bool) []op {
	return slices.DeleteFunc(slices.Clone(ops), func(p op) bool { return !keep(p) })
}
