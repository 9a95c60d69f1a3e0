// Package trace holds what the nodes did: each send, each receipt, and each
// change of an exposed variable.
package trace

import (
	"iter"
	"time"

	"example.com/squall/topology"
)

// Kind says what an event is.
type Kind uint8

// The kinds of event.
const (
	Init Kind = iota // sets variables before the node has done anything else
	Send
	Recv
	Internal
)

var kindNames = []string{"init", "send", "recv", "internal"}

func (k Kind) String() string { return kindNames[k] }

// The layers that every run has. Link layers bring their own names.
const (
	Algorithm = "algorithm" // the algorithm's variables, and its messages between nodes
	Client    = "client"    // requests and replies
)

// An Event is one thing that one node did.
type Event struct {
	Time  time.Duration
	Node  topology.ID
	Kind  Kind
	Layer string

	// For Send and Recv:
	Msg    MessageID
	Type   string // the name of the message's type
	Forged bool   // a traitor sent it in place of what its honest code said
	Size   int32  // of a send, in encoded bytes, if the run was asked to record it
	Text   string // its content, if the run was asked to record it

	// Vars holds the variables that changed. Others keep their values.
	Vars []Var
}

// A MessageID is the stable name of a message: its sender's step, and how many
// messages that step had sent to the same receiver before it.
type MessageID struct {
	From, To  topology.ID
	Step, Nth uint32
}

// A Var is the new value of an exposed variable: a bool, an int64, a float64,
// a string or an []int64. One that was read from a file may be a [LargeInteger].
type Var struct {
	Name  string
	Value any
}

// Get returns the value that the event gives a variable, if it gives it one of type T.
func Get[T bool | int64 | float64 | string | []int64](e *Event, name string) (value T, ok bool) {
	for _, v := range e.Vars {
		if v.Name == name {
			value, ok = v.Value.(T)
		}
	}
	return value, ok
}

// A Trace lists events in an order that respects causality: each node's own
// order, and every send before its receipt.
type Trace []Event

// Clock words a time of a run, to the microsecond.
func Clock(t time.Duration) string { return t.Round(time.Microsecond).String() }

// IterateChanges yields the events in which the algorithm's variables change, except on the ignored nodes.
func (t Trace) IterateChanges(ignored map[topology.ID]bool) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		for i := range t {
			if e := &t[i]; len(e.Vars) > 0 && e.Layer == Algorithm && !ignored[e.Node] && !yield(e) {
				return
			}
		}
	}
}
