package computation

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/trace"
)

// Limits of a computation.
const (
	maxNodes  = 10_000
	maxEvents = 50_000_000
)

var errTooManyNodes = fmt.Errorf("over the limit of %d nodes", maxNodes)

// A builder collects events, which need be in order only within each node.
type builder struct {
	Computation
	index         map[string]int
	messages      []Message
	eventCount    int
	firstSetLines map[string]int // the line that gave each variable its type
}

func newBuilder() *builder {
	return &builder{Variables: map[string]Variable{}, index: map[string]int{}, firstSetLines: map[string]int{}}
}

// getOrAddNode returns the number of a node. A new one is unwatched until it has a line of its own.
func (b *builder) getOrAddNode(name string) int {
	p, known := b.index[name]
	if !known {
		p, b.index[name] = len(b.Nodes), len(b.Nodes)
		b.Nodes = append(b.Nodes, Node{Name: name, Unwatched: true, Events: make([]Event, 1), Vars: map[string]*Series[any]{}})
	}
	return p
}

func (b *builder) addEvent(p int, e Event) error {
	b.eventCount++
	if b.eventCount > maxEvents {
		return fmt.Errorf("over the limit of %d events", maxEvents)
	}
	b.Nodes[p].Events = append(b.Nodes[p].Events, e)
	return nil
}

// setVariable gives a variable its value in a node's latest state. Nil stands for the zero value.
func (b *builder) setVariable(p int, name string, value any, line int) {
	n := &b.Nodes[p]
	if list, ok := value.([]int64); ok && list == nil {
		value = nil // it was null
	}
	series := n.Vars[name]
	if series == nil {
		series = new(Series[any])
		series.Set(0, nil)
		n.Vars[name] = series
	}
	series.Set(n.LastState(), value)
	large, isLarge := value.(trace.LargeInteger)
	switch v, known := b.Variables[name]; {
	case isLarge && v.Unusable == nil:
		err := fmt.Errorf("%q is %.40s on line %d, which does not fit a signed 64-bit integer; write such values as strings to compare them", name, large, line)
		b.Variables[name] = Variable{Zero: int64(0), Unusable: err}
	case v.Zero == nil && value != nil:
		b.Variables[name], b.firstSetLines[name] = Variable{Zero: reflect.Zero(reflect.TypeOf(value)).Interface()}, line
	case !known:
		b.Variables[name] = v
	case value == nil || v.Unusable != nil || reflect.TypeOf(value) == reflect.TypeOf(v.Zero):
	case DescribeType(value) == DescribeType(v.Zero):
		b.Variables[name] = Variable{Zero: 0.0}
	default:
		v.Unusable = fmt.Errorf("%q is %s on line %d, and %s on line %d", name, DescribeType(v.Zero), b.firstSetLines[name], DescribeType(value), line)
		b.Variables[name] = v
	}
}

// DescribeType words the type of a value.
func DescribeType(value any) string {
	switch value.(type) {
	case bool:
		return "a boolean"
	case int, int64, float64:
		return "a number"
	case string:
		return "a string"
	case nil:
		return "nil"
	default:
		return "a list"
	}
}

func (b *builder) buildComputation() (*Computation, error) {
	if len(b.Nodes) == 0 {
		return nil, errors.New("it has no events")
	}
	b.normalizeValues()
	b.sortNodes()
	for _, m := range b.messages {
		if sent := &b.Nodes[m.From].sent; !m.IsDuplicate {
			sent.messages = append(sent.messages, m)
		}
		if received := &b.Nodes[m.To].received; m.Received > 0 {
			received.messages = append(received.messages, m)
		}
	}
	for p := range b.Nodes {
		n := &b.Nodes[p]
		n.sent.buildIndex(len(n.Events), func(m Message) int32 { return m.Sent })
		n.received.buildIndex(len(n.Events), func(m Message) int32 { return m.Received })
	}
	if err := b.sortEvents(); err != nil {
		return nil, err
	}
	return new(b.Computation), nil
}

// normalizeValues gives every value of a variable the same type.
func (b *builder) normalizeValues() {
	for name, v := range b.Variables {
		if v.Zero == nil {
			b.Variables[name] = Variable{Zero: []int64(nil)}
		}
	}
	for p := range b.Nodes {
		for name, series := range b.Nodes[p].Vars {
			zero := b.Variables[name].Zero
			_, isFloat := zero.(float64)
			for i, value := range series.Values {
				integer, isInteger := value.(int64)
				switch {
				case value == nil:
					series.Values[i] = zero
				case isInteger && isFloat && isExactAsFloat(integer):
					series.Values[i] = float64(integer)
				case isInteger && isFloat:
					line := b.Nodes[p].Events[series.From[i]].Line
					err := fmt.Errorf("%q has decimal values, so %d on line %d would be rounded; use integers or decimals throughout", name, integer, line)
					b.Variables[name] = Variable{Zero: zero, Unusable: cmp.Or(b.Variables[name].Unusable, err)}
				}
			}
		}
	}
}

// isExactAsFloat reports whether an integer is how a float64 is written, so that no other integer converts to that.
func isExactAsFloat(integer int64) bool {
	const maxConsecutive = 1 << 53
	if integer >= -maxConsecutive && integer <= maxConsecutive {
		return true
	}
	return strconv.FormatFloat(float64(integer), 'f', -1, 64) == strconv.FormatInt(integer, 10)
}

func (b *builder) sortNodes() {
	stem := func(n Node) string { return strings.TrimRight(n.Name, "0123456789") }
	slices.SortFunc(b.Nodes, func(x, y Node) int {
		return cmp.Or(cmp.Compare(stem(x), stem(y)), len(x.Name)-len(y.Name), cmp.Compare(x.Name, y.Name))
	})
	moved := make([]int32, len(b.Nodes))
	for p := range b.Nodes {
		moved[b.index[b.Nodes[p].Name]] = int32(p)
	}
	for i := range b.messages {
		m := &b.messages[i]
		m.From, m.To = moved[m.From], moved[m.To]
	}
}

func (m *messageIndex) buildIndex(states int, event func(Message) int32) {
	slices.SortFunc(m.messages, func(a, b Message) int { return cmp.Or(cmp.Compare(event(a), event(b)), cmp.Compare(a.ID, b.ID)) })
	m.countsByState = make([]int32, states)
	for _, message := range m.messages {
		m.countsByState[event(message)]++
	}
	for state := 1; state < states; state++ {
		m.countsByState[state] += m.countsByState[state-1]
	}
}

// sortEvents runs each node in turn. One that needs a send which has not
// happened lets the sender run first; if that is waiting too, there is a cycle.
func (c *Computation) sortEvents() error {
	type goal struct{ node, state int }
	cut, waiting := c.InitialCut(), make([]bool, len(c.Nodes))
	for first := range c.Nodes {
		for goals := []goal{{first, c.Nodes[first].LastState()}}; len(goals) > 0; {
			g := goals[len(goals)-1]
			p, n := g.node, &c.Nodes[g.node]
			waiting[p] = cut[p] < g.state
			if !waiting[p] {
				goals = goals[:len(goals)-1]
				continue
			}
			received := n.ListReceived(cut[p], cut[p]+1)
			switch i := slices.IndexFunc(received, func(m Message) bool { return int(m.Sent) > cut[m.From] }); {
			case i < 0:
				cut[p], c.order = cut[p]+1, append(c.order, int32(p))
			case waiting[received[i].From]:
				return c.newCycleError(received[i])
			default:
				goals = append(goals, goal{int(received[i].From), int(received[i].Sent)})
			}
		}
	}
	return nil
}

func (c *Computation) newCycleError(m Message) error {
	from, to := &c.Nodes[m.From], &c.Nodes[m.To]
	return fmt.Errorf("line %d: a cycle: %s receives what %s sends on line %d, but that send comes only after this receipt",
		to.Events[m.Received].Line, to.Name, from.Name, from.Events[m.Sent].Line)
}
