package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/squall/internal/strictyaml"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// Callers is the node that stands for all who call, in a plan for proxies on their own. The servers follow it, from n1.
const Callers topology.ID = 0

// The limits of a plan for proxies on their own.
const (
	MaxPlanBytes = 1 << 20
	MaxPlanTime  = 365 * 24 * time.Hour
	maxFaults    = 1000
)

// Kinds are the faults that a proxy can inject.
var Kinds = []nemesis.Kind{nemesis.Partition, nemesis.Loss, nemesis.Duplicate, nemesis.Reorder, nemesis.Latency}

var model = &nemesis.Model{Kinds: Kinds}

// CanInject returns an error for a fault that is not among [Kinds].
func CanInject(kind nemesis.Kind) error {
	if !model.HasKind(kind) {
		return fmt.Errorf("a proxy cannot inject %s; it has partition, loss, duplicate, reorder and latency", kind)
	}
	return nil
}

// GeneratePlan returns a plan that has each of the kinds, and is over in the given time.
func GeneratePlan(seed uint64, kinds []nemesis.Kind, servers int, length time.Duration) nemesis.Plan {
	return nemesis.GeneratePlan(seed, nemesis.PlanOptions{Kinds: kinds, Model: model, NodeCount: 1 + servers, FaultPhaseEnd: length})
}

// ReadPlan reads YAML or JSON whose one key is a scenario's plan. Its errors start with the name and the line.
func ReadPlan(name string, data []byte, servers int) (nemesis.Plan, error) {
	if len(data) > MaxPlanBytes {
		return nil, fmt.Errorf("%s: over the limit of %d MiB", name, MaxPlanBytes>>20)
	}
	var file struct {
		Plan nemesis.Plan `yaml:"plan"`
	}
	lines, err := strictyaml.Decode(data, &file)
	if wrong, ok := errors.AsType[*strictyaml.Error](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, wrong.Line, wrong)
	}
	if len(file.Plan) > maxFaults {
		return nil, fmt.Errorf("%s: over the limit of %d faults", name, maxFaults)
	}
	for i := range file.Plan {
		entry := fmt.Sprintf("plan[%d]", i)
		line := func(key string) int { return lines[entry+"."+key] }
		if wrong := validateFault(&file.Plan[i], servers, line); wrong != nil {
			return nil, fmt.Errorf("%s:%d: %s.%w", name, cmp.Or(line(wrong.Key), lines[entry]), entry, wrong)
		}
	}
	return file.Plan, nil
}

func validateFault(f *nemesis.Fault, servers int, line func(key string) int) *nemesis.FieldError {
	wrong := func(key, why string) *nemesis.FieldError { return &nemesis.FieldError{Key: key, Err: errors.New(why)} }
	written := func(key string) bool { return line(key) > 0 }
	if f.Kind == "" {
		return wrong("kind", "a fault needs a kind, such as loss or partition")
	}
	if err := CanInject(f.Kind); err != nil {
		return &nemesis.FieldError{Key: "kind", Err: err}
	}
	cues, zeros := []string{"when", "steps", "nth"}, f.ListZeroKeys()
	if i := slices.IndexFunc(cues, written); i >= 0 {
		return wrong(cues[i], "a proxy does not see what a node does; leave out "+strings.Join(cues, ", "))
	}
	if i := slices.IndexFunc(zeros, written); i >= 0 {
		return &nemesis.FieldError{Key: zeros[i], Err: nemesis.ErrZero}
	}
	switch {
	case f.Start < 0 || f.Start > MaxPlanTime:
		return wrong("start", "must be from 0 to a year")
	case f.Duration > MaxPlanTime:
		return wrong("duration", "must be at most a year; leave it out for a fault that does not end")
	case f.Mode == nemesis.Stall && f.Duration == 0:
		return wrong("duration", "a stall needs one, as it holds traffic until then; a partition does not")
	}
	invalid, _ := errors.AsType[*nemesis.FieldError](f.Validate(model, 1+servers, nemesis.Forever))
	return invalid
}

// scheduleFaults returns the plan's faults as they will happen from a time on, in order.
func scheduleFaults(plan nemesis.Plan, servers int, from time.Duration, dice nemesis.KeyedRand) (list []nemesis.InjectedFault) {
	for i, f := range plan {
		f.Mode = f.EffectiveMode()
		if f.Kind == nemesis.Partition && len(f.Nodes) == 0 && f.Target == "" && (f.Mode == nemesis.Isolate || f.Mode == nemesis.OneWay) {
			f.Nodes = []topology.ID{Callers}
		}
		f.Nodes, f.Target = model.SelectTargets(&f, 1+servers, nil, nil, dice.Derive(uint64(i))), ""
		f.Start += from
		list = append(list, nemesis.InjectedFault{PlanIndex: i, Fault: f, End: model.ComputeFaultEnd(&f, nemesis.Forever)})
	}
	slices.SortStableFunc(list, func(a, b nemesis.InjectedFault) int { return cmp.Compare(a.Start, b.Start) })
	return list
}
