package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/cluster"
	"example.com/squall/disk/storage"
	"example.com/squall/harness"
	"example.com/squall/internal/quantity"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// An axis is one key of the settings, with each of its values.
type axis struct {
	key    string // as in "nodes" or "set.snapshot"
	values []axisValue
}

// An axisValue is a setting that can be applied.
type axisValue struct {
	Setting
	apply func(*harness.Scenario)
}

const optionPrefix = "set."

func newAxis[T any](key string, list []T, describe func(T) (string, *float64), apply func(*harness.Scenario, T)) axis {
	a := axis{key: key}
	for _, item := range list {
		text, number := describe(item)
		a.values = append(a.values, axisValue{Setting{key, text, number}, func(s *harness.Scenario) { apply(s, item) }})
	}
	return a
}

func describeNumber[T ~int | float64](n T) (string, *float64) {
	return strconv.FormatFloat(float64(n), 'f', -1, 64), new(float64(n))
}

func describeText[T any](item T) (string, *float64) { return fmt.Sprint(item), nil }

// buildAxes returns the keys that have values. The algorithms are those that the options may belong to.
func (s *Settings) buildAxes(algorithms []*harness.Algorithm) []axis {
	type scenario = harness.Scenario
	axes := []axis{
		newAxis("nodes", s.Nodes, describeNumber, func(s *scenario, n int) { s.Nodes = n }),
		newAxis("topology", s.Topology, describeText, func(s *scenario, shape topology.Shape) { s.Topology = shape }),
		newAxis("network", s.Network, func(n nemesis.Network) (string, *float64) { return cmp.Or(n.Name, "unnamed"), nil },
			func(s *scenario, n nemesis.Network) { s.Network = &n }),
		newAxis("disk", s.Disk, func(m storage.Model) (string, *float64) { return cmp.Or(m.Name, "unnamed"), nil },
			func(s *scenario, m storage.Model) { s.Disk = &m }),
		newAxis("latency", s.Latency, func(d nemesis.Delay) (string, *float64) {
			return strings.ReplaceAll(d.String(), "µ", "u"), new(d.Mean.Seconds())
		}, func(s *scenario, d nemesis.Delay) { s.Latency = d }),
		newAxis("cpu", s.CPU, describeText, func(s *scenario, cpu cluster.CPU) { s.CPU = cpu }),
		newAxis("faults", s.Faults, describeText, func(s *scenario, f Faults) {
			s.Faults, s.Plan = f.Kinds, nil
			if len(f.Kinds) == 0 {
				s.Faults = listCommonFaultKinds(algorithms)
			}
		}),
		newAxis("faulty", s.Faulty, describeNumber, func(s *scenario, n int) { s.Faulty = n }),
		newAxis("keys", s.Keys, describeNumber, func(s *scenario, n int) { s.Keys = n }),
		newAxis("payload", s.Payload, describeNumber, func(s *scenario, size quantity.Size) { s.Payload = size }),
		newAxis("clients", s.Clients, describeNumber, func(s *scenario, n int) { s.Clients = n }),
		newAxis("rate", s.Rate, describeNumber, func(s *scenario, rate float64) { s.Rate = rate }),
	}
	for _, name := range slices.Sorted(maps.Keys(s.Set)) {
		axes = append(axes, newOptionAxis(name, s.Set[name], algorithms))
	}
	return slices.DeleteFunc(axes, func(a axis) bool { return len(a.values) == 0 })
}

// newOptionAxis leaves alone an algorithm that lacks the option, as long as another has it.
func newOptionAxis(name string, values []string, algorithms []*harness.Algorithm) axis {
	var owners []string
	perNode := false
	for _, a := range algorithms {
		if i := slices.IndexFunc(a.Options, func(o harness.Option) bool { return o.Name == name }); i >= 0 {
			owners, perNode = append(owners, a.Name), perNode || a.Options[i].PerNode
		}
	}
	if perNode && len(values) > 0 && !slices.ContainsFunc(values, func(v string) bool { return strings.ContainsAny(v, ", ") }) {
		values = []string{strings.Join(values, ",")}
	}
	describe := func(text string) (string, *float64) {
		if n, err := strconv.Atoi(text); err == nil {
			return text, new(float64(n))
		}
		return text, nil
	}
	return newAxis(optionPrefix+name, values, describe, func(s *harness.Scenario, text string) {
		if len(owners) == 0 || slices.Contains(owners, s.Impl) {
			s.Set[name] = text
		}
	})
}

// listCommonFaultKinds returns the kinds of fault that all the algorithms claim to survive.
func listCommonFaultKinds(algorithms []*harness.Algorithm) []nemesis.Kind {
	kinds := slices.Clone(algorithms[0].Tolerates.Kinds)
	for _, a := range algorithms {
		kinds = slices.DeleteFunc(kinds, func(k nemesis.Kind) bool { return !a.Tolerates.HasKind(k) })
	}
	if len(kinds) == 0 {
		return []nemesis.Kind{nemesis.None}
	}
	return kinds
}

// validateValues refuses a value that is repeated, and a 0 that a scenario would take for its default.
func (a axis) validateValues() error {
	for i, v := range a.values {
		if slices.ContainsFunc(a.values[:i], func(other axisValue) bool { return other.Value == v.Value }) {
			return fmt.Errorf("lists %s twice", v.Value)
		}
		if slices.Contains([]string{"nodes", "faulty", "keys", "clients", "rate"}, a.key) && !(*v.Number > 0) {
			return fmt.Errorf("%w, not %s (a comma starts the next value of a sweep)", errNotPositive, v.Value)
		}
	}
	return nil
}

// applyUnsweptKeys sets the keys that are never swept.
func (s *Settings) applyUnsweptKeys(to *harness.Scenario) {
	if len(s.Plan) > 0 {
		to.Plan, to.Faults = s.Plan, nil
	}
	to.Duration, to.Settle, to.FloodLimit = cmp.Or(s.Duration, to.Duration), cmp.Or(s.Settle, to.Settle), cmp.Or(s.FloodLimit, to.FloodLimit)
}
