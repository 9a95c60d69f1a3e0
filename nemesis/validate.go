package nemesis

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/squall/internal/suggest"
	"example.com/squall/topology"
)

// A FieldError says which key of a fault is wrong.
type FieldError struct {
	Key string
	Err error
}

func (e *FieldError) Error() string { return e.Key + ": " + e.Err.Error() }

// Validate checks a scripted fault against a cluster of n nodes that heals at
// the given time. Its errors are of type [*FieldError].
func (f *Fault) Validate(model *Model, n int, heal time.Duration) error {
	mode := f.EffectiveMode()
	needsDelay := f.Kind == Latency && mode != Bandwidth || f.Kind == Reorder && mode != Stall || mode == Slow
	unused := func(given, used bool) error { return errorIf(given && !used, "has no meaning for "+f.Name()) }
	known := model.listModes(f.Kind)
	if f.Kind == Byzantine && model.Lies != nil {
		known = append(known, Chosen)
	}
	for _, check := range []FieldError{
		{"kind", errorIf(!slices.Contains(Kinds, f.Kind), "a fault needs a kind, such as crash or partition")},
		{"kind", model.CanInject(f.Kind)},
		{"mode", validateName(string(f.Kind)+" mode", string(mode), toStrings(known))},
		{"mode", errorIf(f.Kind == Custom && mode == "", "a custom fault needs the name of one of the algorithm's rules")},
		{"nodes", validateNodeIDs(f.Nodes, n)},
		{"nodes", errorIf(mode == Ring && len(f.Nodes) > 0 && len(f.Nodes) != n, "a ring lists every node, in its order")},
		{"to", validateNodeIDs(f.To, n)},
		{"to", errorIf(len(f.To) > 0 && !f.AffectsLinks() && mode != OneWay, "only a fault on links or a one-way partition has receivers")},
		{"nth", errorIf(f.Nth < 0 || f.Nth > 0 && !f.AffectsLinks(), "only a fault on links can pick a message, counted from 1")},
		{"target", errorIf(f.Target != "" && len(f.Nodes) > 0, "give nodes or a target, not both")},
		{"target", validateName("target", f.Target, append([]string{One, Minority, Majority, All}, model.Roles...))},
		{"when", validateName("cue", f.When, append([]string{Unsynced}, model.Roles...))},
		{"steps", errorIf(f.Steps < 0 || f.Steps > 0 && f.When != "", "give a positive count of steps or a cue, not both")},
		{"start", errorIf(f.Start < 0 || f.Start >= heal, fmt.Sprintf("must be from 0 to before the run heals at %v; raise the run's duration", heal))},
		{"duration", errorIf(f.Duration < 0, "must not be negative")},
		{"rate", errorIf(!(f.Rate >= 0 && f.Rate <= 1), "must be a share from 0 to 1, such as 0.1")},
		{"delay", errorIf(f.Delay < 0 || f.Delay > MaxDelay, fmt.Sprintf("must be from 0 to %v", MaxDelay))},
		{"delay", errorIf(needsDelay && f.Delay == 0, f.Name()+" needs a delay, such as 50ms")},
		{"rate", unused(f.Rate > 0, f.AffectsLinks() || f.Kind == Partition || f.Kind == Byzantine && mode != Chosen)},
		{"delay", unused(f.Delay > 0, needsDelay || f.Kind == Duplicate)},
		{"bytes_per_second", unused(f.BytesPerSecond != 0, mode == Bandwidth)},
		{"offset", unused(f.Offset != 0, mode == Skew || mode == Jump)},
		{"moves", unused(len(f.Moves) > 0, mode == Chosen)},
		{"moves", errorIf(slices.ContainsFunc(f.Moves, func(move int) bool { return move < 0 }), "must not be negative")},
		{"speed", unused(f.Speed != 0, mode == Drift)},
		{"bytes_per_second", errorIf(mode == Bandwidth && f.BytesPerSecond <= 0, "a bandwidth limit needs a positive rate")},
		{"offset", errorIf((mode == Skew || mode == Jump) && f.Offset == 0, f.Name()+" needs an offset, such as -200ms")},
		{"speed", errorIf(mode == Drift && !(f.Speed >= 0.01 && f.Speed <= 100), "a drift needs a speed from 0.01 to 100, such as 1.5")},
	} {
		if check.Err != nil {
			return &check
		}
	}
	return nil
}

// CanInject returns an error if there is no fault of that kind to give to the algorithm.
func (m *Model) CanInject(kind Kind) error {
	switch {
	case kind == Custom && len(m.Rules) == 0:
		return errors.New("the algorithm has no custom faults")
	default:
		return validateName("fault", string(kind), toStrings(Kinds))
	}
}

// listModes returns the modes of a kind, the algorithm's own included.
func (m *Model) listModes(kind Kind) []Mode {
	switch kind {
	case Custom:
		return slices.Sorted(maps.Keys(m.Rules))
	case Byzantine:
		return slices.Concat(modesByKind[kind], slices.Sorted(maps.Keys(m.Traitors)))
	default:
		return modesByKind[kind]
	}
}

func errorIf(wrong bool, message string) error {
	if wrong {
		return errors.New(message)
	}
	return nil
}

func validateName(kind, name string, known []string) error {
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	return suggest.NewUnknownNameError(kind, name, known)
}

func validateNodeIDs(ids []topology.ID, n int) error {
	for i, id := range ids {
		if id.IsClient() || int(id) >= n {
			return fmt.Errorf("there is no node %v; the nodes are n0 to %v", id, topology.ID(n-1))
		}
		if slices.Contains(ids[:i], id) {
			return fmt.Errorf("%v is listed twice", id)
		}
	}
	return nil
}
