// Package history holds what clients asked and were told, in real-time order,
// and reads and writes the files that store it.
package history

import "time"

// Type says what an event is: a call, or one of its three outcomes.
type Type uint8

// The types of event.
const (
	Invoke Type = iota
	OK          // the operation happened
	Fail        // it did not happen
	Info        // it may happen at any later time, or never
)

var typeNames = []string{"invoke", "ok", "fail", "info"}

func (t Type) String() string { return typeNames[t] }

// An Event is the call or the completion of an operation.
type Event struct {
	// Process has at most one operation open. After an Info it makes no more calls.
	Process int
	Type    Type
	Line    int32  // where the event starts in its file; 0 if it was not read from one
	F       string // the operation's name, such as "read"
	Key     Value  // empty if the history has no keys
	Value   Value
	// Time is for people and pictures. Checkers use only the order of events, which [Read] may derive from it.
	Time time.Duration
}

// A History is a list of events in real-time order.
type History []Event
