// Package kv is the key-value state machine that the replication algorithms
// below it keep copies of.
package kv

import (
	"encoding/binary"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/squall/node"
	"example.com/squall/workloads"
)

// Workload returns the key-value workload for an algorithm that serves from the start, and so needs no long run.
func Workload() workloads.Workload {
	w := workloads.KV().Workload()
	w.Duration = time.Second
	return w
}

// A Command is a client's request, as replicas pass it on.
type Command struct {
	Client node.ID
	workloads.Request
}

// String words the command for a story, as in "c1#4 cas 5 to 6 on key 0".
func (c Command) String() string {
	what := c.F
	switch c.F {
	case workloads.Write:
		what = fmt.Sprintf("write %d", c.Value)
	case workloads.CAS:
		what = fmt.Sprintf("cas %d to %d", c.From, c.Value)
	}
	return fmt.Sprintf("%v#%d %s on key %d", c.Client, c.Seq, what, c.Key)
}

var functions = []string{workloads.Read, workloads.Write, workloads.CAS}

// Encode returns the command as bytes, for a log.
func (c Command) Encode() []byte {
	data := make([]byte, 0, 16+len(c.Payload))
	for _, field := range [...]int{int(c.Client), int(c.Seq), slices.Index(functions, c.F), c.Key, c.From, c.Value} {
		data = binary.AppendVarint(data, int64(field))
	}
	return append(data, c.Payload...)
}

// DecodeCommand reads what Encode wrote.
func DecodeCommand(data []byte) Command {
	next := func() int {
		field, n := binary.Varint(data)
		data = data[n:]
		return int(field)
	}
	c := Command{node.ID(next()), workloads.Request{Seq: uint64(next()), F: functions[next()], Key: next(), From: next(), Value: next()}}
	c.Payload = string(data)
	return c
}

// A Machine is one replica's copy of the data.
type Machine struct {
	Values map[int]int
	// Last holds each client's latest reply, by which a retry is recognised.
	Last map[node.ID]workloads.Reply
}

// NewMachine returns an empty machine.
func NewMachine() *Machine { return &Machine{map[int]int{}, map[node.ID]workloads.Reply{}} }

// Clone returns a copy that shares nothing.
func (m *Machine) Clone() *Machine { return &Machine{maps.Clone(m.Values), maps.Clone(m.Last)} }

// Read answers a read. It changes nothing, so it needs no place in a log.
func (m *Machine) Read(r workloads.Request) workloads.Reply {
	return workloads.Reply{Seq: r.Seq, Value: m.Values[r.Key]}
}

// Apply carries out a command, at most once. For a retry, or a command that its
// client has given up on and gone past, it returns that client's latest reply.
func (m *Machine) Apply(c Command) workloads.Reply {
	if last := m.Last[c.Client]; c.Seq <= last.Seq {
		return last
	}
	reply := m.Read(c.Request)
	if c.F == workloads.CAS && reply.Value != c.From {
		reply.Mismatch = true
	} else if c.F != workloads.Read {
		m.Values[c.Key] = c.Value
	}
	m.Last[c.Client] = reply
	return reply
}

// Snapshot returns the whole state as bytes. Equal states give equal bytes.
func (m *Machine) Snapshot() ([]byte, error) { return json.Marshal(m, json.Deterministic(true)) }

// Restore returns the machine that a snapshot was taken of.
func Restore(snapshot []byte) (*Machine, error) {
	m := NewMachine()
	if len(snapshot) == 0 {
		return m, nil
	}
	return m, json.Unmarshal(snapshot, m)
}
