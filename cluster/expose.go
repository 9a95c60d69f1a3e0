package cluster

import (
	"reflect"
	"slices"
	"time"

	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

func (p *layerEnv) Expose(name string, value any) {
	h := p.host
	v := trace.Var{Name: name, Value: normalizeValue(name, value)}
	i := slices.IndexFunc(p.vars, func(old trace.Var) bool { return old.Name == name })
	switch {
	case i < 0:
		p.vars = append(p.vars, v)
	case isSameValue(p.vars[i].Value, v.Value):
		return
	default:
		p.vars[i] = v
	}
	if p.stack.isTwin {
		return // the trace has one set of variables for each node
	}
	h.countOutput()
	h.digest.addVar(v)
	p.recordVariable(v)
	if watcher, ok := p.below.(node.Watcher); ok {
		watcher.Exposed(name, v.Value)
	}
	if on, ok := v.Value.(bool); ok && p.isTop && (name == node.Halted || slices.Contains(h.spec.Model.Roles, name)) {
		h.transport.Signal(Signal{Kind: RoleChanged, Node: p.ID(), Role: name, On: on})
		if on && len(h.triggers.pending) > 0 {
			h.triggers.acquiredRoles = append(h.triggers.acquiredRoles, name)
		}
	}
}

// recordVariable joins variables that change together into one event, so that the
// trace shows no state that the node was never in.
func (p *layerEnv) recordVariable(v trace.Var) {
	h := p.host
	if events := h.record.Trace; len(events) > 0 {
		last := &events[len(events)-1]
		if last.Node == p.ID() && last.Time == h.now && last.Layer == p.layer && last.Vars != nil &&
			!slices.ContainsFunc(last.Vars, func(old trace.Var) bool { return old.Name == v.Name }) {
			last.Vars = append(last.Vars, v)
			return
		}
	}
	kind := trace.Internal
	if h.seq == 1 && len(p.vars) == 1 && !slices.ContainsFunc(h.sent, func(s sendCount) bool { return s.count > 0 }) {
		kind = trace.Init
	}
	h.recordEvent(trace.Event{Kind: kind, Layer: p.layer, Vars: []trace.Var{v}})
}

func newCrashEvent(id topology.ID, at time.Duration, crashed bool) trace.Event {
	return trace.Event{Time: at, Node: id, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: node.Crashed, Value: crashed}}}
}

// normalizeValue converts a value to one of the types of [trace.Var], copying a slice.
func normalizeValue(name string, value any) any {
	switch value.(type) {
	case bool, int64, float64, string:
		return value
	}
	v := reflect.ValueOf(value)
	if n, ok := toInt64(v); ok {
		return n
	}
	switch v.Kind() {
	case reflect.Bool:
		return v.Bool()
	case reflect.String:
		return v.String()
	case reflect.Float32, reflect.Float64:
		return v.Float()
	case reflect.Slice:
		if _, ok := toInt64(reflect.Zero(v.Type().Elem())); ok {
			list := make([]int64, v.Len())
			for i := range list {
				list[i], _ = toInt64(v.Index(i))
			}
			return list
		}
	default:
	}
	panic(newContractViolation("exposed %q as a %T; use a bool, a number, a string or a slice of integers", name, value))
}

func toInt64(v reflect.Value) (int64, bool) {
	switch {
	case v.CanInt():
		return v.Int(), true
	case v.CanUint():
		return int64(v.Uint()), true
	default:
		return 0, false
	}
}

func isSameValue(a, b any) bool {
	if list, ok := a.([]int64); ok {
		other, ok := b.([]int64)
		return ok && slices.Equal(list, other)
	}
	return a == b
}
