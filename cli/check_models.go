package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/counter"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/checkers/sequential"
	"example.com/squall/checkers/set"
	"example.com/squall/checkers/txn"
	"example.com/squall/history"
	"example.com/squall/internal/suggest"
)

// A historyCheck is one check of a history. Only some have a witness that can be drawn.
type historyCheck func(context.Context, history.History, checkers.Budget) (checkers.Result, *linearizability.Witness, error)

// A modelFlags is the flags that say what to check.
type modelFlags struct {
	model       string
	consistency []string
	initial     history.Value
}

var linearizableModels = []linearizability.Model{
	linearizability.CASRegister, linearizability.KV, linearizability.Queue,
	linearizability.Stack, linearizability.Mutex, linearizability.Set,
}

func listModelNames() []string {
	var names []string
	for _, m := range linearizableModels {
		names = append(names, m.String())
	}
	return append(names, "set", "counter", txn.ListAppend.String(), txn.RWRegister.String())
}

func (c modelFlags) buildChecks() ([]historyCheck, error) {
	c.model = strings.ToLower(c.model)
	switch i := slices.Index(listModelNames(), c.model); {
	case c.model == "":
		return nil, fmt.Errorf("--model is missing; use one of: %s", strings.Join(listModelNames(), ", "))
	case i < 0:
		return nil, fmt.Errorf("--model: %w", suggest.NewUnknownNameError("model", c.model, listModelNames()))
	case i < len(linearizableModels):
		return c.buildOrderChecks(linearizableModels[i])
	case c.model == txn.ListAppend.String():
		return c.buildTransactionChecks(txn.ListAppend)
	case c.model == txn.RWRegister.String():
		return c.buildTransactionChecks(txn.RWRegister)
	case len(c.consistency) > 0:
		return nil, fmt.Errorf("--consistency-models: the model %s has its own check; leave the flag out", c.model)
	case c.model == "set" && c.initial != "":
		return nil, fmt.Errorf("--initial: the model %s takes no initial value", c.model)
	case c.model == "set":
		return []historyCheck{newCheckWithoutWitness(set.Check)}, nil
	}
	initial, err := strconv.ParseInt(string(cmp.Or(c.initial, "0")), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("--initial: a counter starts at a whole number, not %s", c.initial.Truncated())
	}
	return []historyCheck{newCheckWithoutWitness(func(h history.History) (checkers.Result, error) { return counter.Check(h, initial) })}, nil
}

func newCheckWithoutWitness(check func(history.History) (checkers.Result, error)) historyCheck {
	return func(_ context.Context, h history.History, _ checkers.Budget) (checkers.Result, *linearizability.Witness, error) {
		result, err := check(h)
		return result, nil, err
	}
}

func (c modelFlags) buildOrderChecks(model linearizability.Model) (judges []historyCheck, err error) {
	if c.initial != "" {
		if model, err = model.StartingAt(c.initial); err != nil {
			return nil, fmt.Errorf("--initial: %w", err)
		}
	}
	linearizable := func(ctx context.Context, h history.History, budget checkers.Budget) (checkers.Result, *linearizability.Witness, error) {
		return linearizability.Explain(ctx, h, model, budget)
	}
	if len(c.consistency) == 0 {
		return []historyCheck{linearizable}, nil
	}
	for _, name := range c.consistency {
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == "linearizable":
			judges = append(judges, linearizable)
		case name != "sequential":
			return nil, fmt.Errorf("--consistency-models: %w", suggest.NewUnknownNameError("consistency model", name, []string{"linearizable", "sequential"}))
		case c.model != linearizability.CASRegister.String():
			return nil, fmt.Errorf("--consistency-models: sequential is for the model cas-register, not %s", c.model)
		default:
			judges = append(judges, newSequentialCheck(model, c.initial))
		}
	}
	return judges, nil
}

// newSequentialCheck first gives part of its time to linearizability, which is stronger and cheaper to prove.
func newSequentialCheck(model linearizability.Model, initial history.Value) historyCheck {
	return func(ctx context.Context, h history.History, budget checkers.Budget) (checkers.Result, *linearizability.Witness, error) {
		start := time.Now()
		result, err := linearizability.Check(ctx, h, model, checkers.Budget{Time: budget.Time/4 + 1, Memory: budget.Memory})
		if err != nil || result.Verdict == checkers.Pass {
			return checkers.Passed(sequential.Name), nil, err
		}
		budget.Elapsed = time.Since(start)
		result, err = sequential.Check(ctx, h, initial, budget)
		return result, nil, err
	}
}

func (c modelFlags) buildTransactionChecks(model txn.Model) (judges []historyCheck, err error) {
	if c.initial != "" {
		return nil, fmt.Errorf("--initial: the model %s takes no initial value", model)
	}
	if len(c.consistency) == 0 {
		c.consistency = []string{txn.StrictSerializable.String()}
	}
	for _, name := range c.consistency {
		level, err := txn.ParseLevel(name)
		if err != nil {
			return nil, fmt.Errorf("--consistency-models: %w", err)
		}
		judges = append(judges, func(ctx context.Context, h history.History, budget checkers.Budget) (checkers.Result, *linearizability.Witness, error) {
			report, err := txn.Check(ctx, h, model, level, budget)
			return report.Result, nil, err
		})
	}
	return judges, nil
}
