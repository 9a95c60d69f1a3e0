// Package computation holds a run as a partial order: each node's events in
// sequence, and the messages between them. It reads one from a trace, a trace
// file or a vector-clock log, and writes it as either kind of file.
//
// A node's states are numbered by how many events it has done, so state 0 is
// the initial one and event k leads to state k.
package computation

import (
	"iter"
	"slices"
	"time"
)

// A Computation is the events of a run, ordered by causality alone.
type Computation struct {
	Nodes     []Node // in the order of their names, with n2 before n10
	Variables map[string]Variable
	// Timed says that every event has a time.
	Timed bool
	// Hosted says that Squall ran the nodes, so that their variables "crashed" and "halted" are its own.
	Hosted bool
	// FromClocks says that the messages are only those that vector clocks show.
	FromClocks bool
	// Warning names the first thing in the file that was left out, if any was.
	Warning string

	order []int32 // the node of each event, in an order that respects causality
}

// A Node is one sequence of states.
type Node struct {
	Name string
	// Unwatched says that its variables are not known: it is only named as a receiver, or was left out.
	Unwatched bool
	// Events has the event that leads to each state. The first stands for the initial state.
	Events []Event
	Vars   map[string]*Series[any]

	sent, received messageIndex
}

// An Event is what leads to a state.
type Event struct {
	Line int // of the file, or 0
	Time time.Duration
	Text string
}

// A Variable is a name that some node sets.
type Variable struct {
	// Zero is the zero value of its type, which a node has until it sets one.
	Zero any
	// Unusable is the error for one that has values of two types, or one that was not read exactly.
	Unusable error
}

// A Message links two events. One that arrived twice is two, the second a Repeat.
type Message struct {
	From, To       int32
	Sent, Received int32 // Received is 0 if it never was
	ID             int32 // shared with its repeats
	IsDuplicate    bool
}

// A messageIndex has a node's messages in the order of its events.
type messageIndex struct {
	messages      []Message
	countsByState []int32 // how many there are by each state
}

func (m *messageIndex) listBetween(after, upTo int) []Message {
	return m.messages[m.countsByState[after]:m.countsByState[upTo]]
}

// LastState returns the node's final state, which is also how many events it has.
func (n *Node) LastState() int { return len(n.Events) - 1 }

// ListSent returns what the node sent on the way from one state to a later one.
func (n *Node) ListSent(from, to int) []Message { return n.sent.listBetween(from, to) }

// ListReceived returns what it received on that way.
func (n *Node) ListReceived(from, to int) []Message { return n.received.listBetween(from, to) }

// A Cut has a state for each node. It is consistent if it holds the send of every receipt that it holds.
type Cut []int

// InitialCut returns the cut of the initial states.
func (c *Computation) InitialCut() Cut { return make(Cut, len(c.Nodes)) }

// FinalCut returns the cut of the final states.
func (c *Computation) FinalCut() Cut {
	end := c.InitialCut()
	for p := range end {
		end[p] = c.Nodes[p].LastState()
	}
	return end
}

// Len returns the number of events.
func (c *Computation) Len() int { return len(c.order) }

// Names returns the names of the nodes.
func (c *Computation) Names() []string {
	names := make([]string, len(c.Nodes))
	for p := range names {
		names[p] = c.Nodes[p].Name
	}
	return names
}

// InOrder yields each event as its node and number, after all that happened before it.
func (c *Computation) InOrder() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		cut := c.InitialCut()
		for _, p := range c.order {
			cut[p]++
			if !yield(int(p), cut[p]) {
				return
			}
		}
	}
}

// ComputeClockComponent returns, for each node and each of its states, how many events of
// q happened before: one component of every vector clock. It reuses known, if that is not nil.
func (c *Computation) ComputeClockComponent(q int, known [][]int32) [][]int32 {
	if known == nil {
		known = make([][]int32, len(c.Nodes))
		for p := range known {
			known[p] = make([]int32, len(c.Nodes[p].Events))
		}
	}
	for p, k := range c.InOrder() {
		most := known[p][k-1]
		if p == q {
			most = int32(k)
		}
		for _, m := range c.Nodes[p].ListReceived(k-1, k) {
			most = max(most, known[m.From][m.Sent])
		}
		known[p][k] = most
	}
	return known
}

// Value returns a variable in one state of a node, or nil if the node never sets it.
func (c *Computation) Value(p, state int, name string) any {
	if series := c.Nodes[p].Vars[name]; series != nil {
		return series.ValueAt(state)
	}
	return nil
}

// A Series is a value in each state of one node.
type Series[T any] struct {
	// From has the states from which each value holds, rising from 0.
	From   []int32
	Values []T
}

// FindIndex returns the place of the value that holds in a state.
func (s *Series[T]) FindIndex(state int) int {
	i, found := slices.BinarySearch(s.From, int32(state))
	if found {
		return i
	}
	return i - 1
}

// ValueAt returns the value in a state.
func (s *Series[T]) ValueAt(state int) T { return s.Values[s.FindIndex(state)] }

// Set gives the value from a state on. That state is not before the last one set.
func (s *Series[T]) Set(state int, value T) {
	if last := len(s.From) - 1; last >= 0 && s.From[last] == int32(state) {
		s.Values[last] = value
		return
	}
	s.From, s.Values = append(s.From, int32(state)), append(s.Values, value)
}

// SetIfChanged is Set, unless the series has that value already.
func SetIfChanged[T comparable](s *Series[T], state int, value T) {
	if last := len(s.Values) - 1; last < 0 || s.Values[last] != value {
		s.Set(state, value)
	}
}
