package linearizability

import (
	"cmp"
	"math"
	"slices"

	"example.com/squall/history"
)

// infiniteTime is when an operation of unknown outcome returns.
const infiniteTime = math.MaxInt32

// none stands for no value, no state or no operation.
const none = -1

// A kind is what an operation does to its object.
type kind uint8

const (
	read       kind = iota // needs a state, and leaves it
	write                  // leaves a state, whatever was there
	swap                   // needs one state and leaves another
	extend                 // appends text, whatever was there
	insert                 // puts a value into a queue or a stack
	remove                 // takes one out; none if it was empty, or the outcome is unknown
	customKind             // means something only to a user's model
)

// observesState reports whether the success or the result of such an operation can contradict a model.
func (k kind) observesState() bool { return k != write && k != extend && k != insert }

// An op is an operation in the form that the methods work on. Times are indexes
// into the history, and values are small numbers.
type op struct {
	call, ret                   int32
	precondition, postcondition int32
	kind                        kind
	optional                    bool // it may never have taken effect
}

// An object is the part of a history that one register, queue or the like saw.
type object struct {
	*partitionedHistory
	ops      []op            // in the order of their calls
	values   []history.Value // by number; the first is the initial value
	prefixes *prefixTable    // the states of a kv key
}

// A partitionedHistory is a history under a model.
type partitionedHistory struct {
	history        history.History
	operations     []history.Operation
	model          *Model
	objects        []*object
	hasSuccess     bool
	hasObservation bool // an operation succeeded whose result depends on the object's state
}

// findOperation returns the operation that an op stands for.
func (s *partitionedHistory) findOperation(p op) history.Operation {
	i, _ := slices.BinarySearchFunc(s.operations, p.call, func(o history.Operation, call int32) int {
		return cmp.Compare(o.Call, call)
	})
	return s.operations[i]
}

// splitByObject divides a history into objects. It leaves out what cannot matter:
// operations that failed, and reads with no result.
func splitByObject(h history.History, m *Model) (*partitionedHistory, error) {
	s := &partitionedHistory{history: h, model: m}
	values := newValueInterner(len(h))
	values.intern(m.initial)

	type place struct{ key, element history.Value }
	var (
		objects = map[place]int32{}
		last    place
		owner   int32
		ops     = make([]op, 0, h.EstimateOperationCount()) // by the index of their operation, so with holes
		owners  []int32                                     // likewise, but left short while they are 0
		err     error
	)
	s.operations, err = h.WalkOperations(func(index int, operation history.Operation) error {
		meant, err := m.interpretOperation(h, operation)
		ended := h.Outcome(operation)
		s.hasSuccess = s.hasSuccess || ended == history.OK
		s.hasObservation = s.hasObservation || ended == history.OK && meant.kind.observesState()
		if err != nil || ended == history.Fail || ended == history.Info && meant.kind == read {
			return err
		}
		p := op{operation.Call, operation.Completion, values.intern(meant.precondition), none, meant.kind, ended == history.Info}
		p.postcondition = p.precondition
		if p.kind != read {
			p.postcondition = values.intern(meant.postcondition)
		}
		if p.optional {
			p.ret = infiniteTime
		}
		if at := (place{h[p.call].Key, meant.element}); at != last || len(ops) == 0 {
			var known bool
			owner, known = objects[at]
			if !known {
				owner = int32(len(objects))
				objects[at] = owner
			}
			last = at
		}
		setGrowing(&ops, index, p)
		if owner != 0 {
			setGrowing(&owners, index, owner)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(objects) == 1 {
		s.objects = []*object{{partitionedHistory: s, ops: slices.DeleteFunc(ops, op.isUnset), values: values.values}}
	} else {
		setGrowing(&owners, len(ops), 0)
		s.distributeOps(ops, owners, len(objects), values.values)
	}
	return s, nil
}

func (p op) isUnset() bool { return p.ret == 0 }

// setGrowing sets an element of a slice, which it lengthens with zeros if need be.
func setGrowing[T any](s *[]T, index int, value T) {
	if index >= len(*s) {
		*s = slices.Grow(*s, index+1-len(*s))[:index+1]
	}
	(*s)[index] = value
}

// distributeOps hands ops to their owners, and numbers the values of each anew, so
// that an object's tables are no larger than its part of the history.
func (s *partitionedHistory) distributeOps(ops []op, owners []int32, count int, values []history.Value) {
	sizes := make([]int, count)
	for i, p := range ops {
		if !p.isUnset() {
			sizes[owners[i]]++
		}
	}
	room := make([]op, len(ops))
	for _, size := range sizes {
		s.objects = append(s.objects, &object{partitionedHistory: s, ops: room[:0:size], values: values[:1:1]})
		room = room[size:]
	}
	for i, p := range ops {
		if o := s.objects[owners[i]]; !p.isUnset() {
			o.ops = append(o.ops, p)
		}
	}
	type numbered struct{ owner, as int32 }
	local := make([]numbered, len(values))
	for i, o := range s.objects {
		renumber := func(v int32) int32 {
			if v <= 0 {
				return v
			}
			if local[v].as == 0 || local[v].owner != int32(i) {
				local[v] = numbered{int32(i), int32(len(o.values))}
				o.values = append(o.values, values[v])
			}
			return local[v].as
		}
		for j := range o.ops {
			p := &o.ops[j]
			p.precondition, p.postcondition = renumber(p.precondition), renumber(p.postcondition)
		}
	}
}

// A valueInterner gives equal values equal numbers. Small integers, the commonest
// values, are found in a slice: a large map would miss the cache at each one.
type valueInterner struct {
	values   []history.Value
	limit    int
	integers []int32 // each number plus one
	others   map[history.Value]int32
}

func newValueInterner(events int) *valueInterner {
	return &valueInterner{values: make([]history.Value, 0, events/2+8), integers: make([]int32, 0, events/2+8), limit: 4*events + 256, others: map[history.Value]int32{}}
}

func (n *valueInterner) intern(v history.Value) int32 {
	if v == "" {
		return none
	}
	if i, ok := parseSmallInteger(v); ok && i < n.limit {
		if i >= len(n.integers) || n.integers[i] == 0 {
			setGrowing(&n.integers, i, n.add(v)+1)
		}
		return n.integers[i] - 1
	}
	number, ok := n.others[v]
	if !ok {
		number = n.add(v)
		n.others[v] = number
	}
	return number
}

func (n *valueInterner) add(v history.Value) int32 {
	n.values = append(n.values, v)
	return int32(len(n.values) - 1)
}

func parseSmallInteger(v history.Value) (int, bool) {
	if len(v) > 9 || len(v) > 1 && v[0] == '0' {
		return 0, false
	}
	n := 0
	for i := range len(v) {
		if v[i] < '0' || v[i] > '9' {
			return 0, false
		}
		n = 10*n + int(v[i]-'0')
	}
	return n, true
}

// An event is the call or the return of an op.
type event int32

func (e event) op() int32      { return int32(e >> 1) }
func (e event) isReturn() bool { return e&1 == 1 }

// buildTimeline returns the calls and returns of ops in the order in which they happened.
func buildTimeline(ops []op) []event {
	events := make([]event, 0, 2*len(ops))
	var open []int32 // by return, latest first
	returnBefore := func(time int32) {
		for len(open) > 0 && ops[open[len(open)-1]].ret < time {
			events, open = append(events, event(open[len(open)-1]<<1|1)), open[:len(open)-1]
		}
	}
	for i, p := range ops {
		returnBefore(p.call)
		events = append(events, event(i<<1))
		if p.ret == infiniteTime {
			continue
		}
		low, high := 0, len(open)
		for low < high {
			if middle := (low + high) / 2; ops[open[middle]].ret > p.ret {
				low = middle + 1
			} else {
				high = middle
			}
		}
		open = append(open, 0)
		copy(open[low+1:], open[low:])
		open[low] = int32(i)
	}
	returnBefore(infiniteTime)
	return events
}

// newFilledSlice returns n copies of a value.
func newFilledSlice[T any](n int, value T) []T { return slices.Repeat([]T{value}, n) }
