// Package abd is the atomic register of Attiya, Bar-Noy and Dolev, in its form for many writers.
//
// Every node has a copy of each register. The node that a client asks takes the operation through two phases:
//
//  1. Query a majority, and take the newest version that any of them has. A write makes a newer one.
//  2. Store that version on a majority, and answer. A read does so too, or a later read could find an older one.
//
// Nothing is sent again. If a phase never hears from a majority, its client gives up.
package abd

import (
	"cmp"

	"example.com/squall/node"
	"example.com/squall/workloads"
)

// An opID names an operation in the whole run, since a client sends each request once.
type opID struct {
	Client node.ID
	Seq    uint64
}

// A version is a value with its place in the order of writes. The write's own name breaks
// a tie. Its node's would not: a node takes many writes at once, and forgets them in a crash.
type version struct {
	Count int
	Write opID
	Value int
}

func (v version) newerThan(w version) bool {
	return cmp.Or(v.Count-w.Count, cmp.Compare(v.Write.Client, w.Write.Client), cmp.Compare(v.Write.Seq, w.Write.Seq)) > 0
}

// The messages of phase 1, and of phase 2.
type (
	query struct {
		Op  opID
		Key int
	}
	found struct {
		Op      opID
		Version version
	}

	store struct {
		Op      opID
		Key     int
		Version version
	}
	stored struct{ Op opID }
)

type operation struct {
	workloads.Request
	id      opID
	newest  version
	storing bool
	heard   map[node.ID]bool // in this phase
}

type server struct {
	node.Env
	rules
	copies map[int]version // by key, and never newer than what is on the disk
	log    node.File
	open   map[opID]*operation
}

// rules are the steps that a flaw may replace.
type rules struct {
	secondPhase func(*server, *operation)
	sync        func(node.File, func(error))
}

var correct = rules{secondPhase: (*server).storeNewest, sync: node.File.Sync}

func (r rules) node(env node.Env) node.Node { return &server{Env: env, rules: r} }

func (s *server) Start() {
	s.open = map[opID]*operation{}
	s.readLog()
}

func (s *server) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Request:
		op := &operation{Request: m, id: opID{from, m.Seq}}
		s.open[op.id] = op
		s.askAll(op, query{op.id, op.Key})
	case query:
		s.Send(from, found{m.Op, s.copies[m.Key]})
	case found:
		if op := s.open[m.Op]; op != nil && !op.storing {
			if m.Version.newerThan(op.newest) {
				op.newest = m.Version
			}
			if s.makesMajority(op, from) {
				s.secondPhase(s, op)
			}
		}
	case store:
		s.keep(m.Key, m.Version, func() { s.Send(from, stored{m.Op}) })
	case stored:
		if op := s.open[m.Op]; op != nil && s.makesMajority(op, from) {
			s.answer(op)
		}
	}
}

func (s *server) storeNewest(op *operation) {
	if op.F == workloads.Write {
		op.newest = version{op.newest.Count + 1, op.id, op.Value}
	}
	op.storing = true
	s.askAll(op, store{op.id, op.Key, op.newest})
}

func (s *server) answer(op *operation) {
	delete(s.open, op.id)
	s.Send(op.id.Client, workloads.Reply{Seq: op.Seq, Value: op.newest.Value})
}

func (s *server) askAll(op *operation, m node.Message) {
	op.heard = map[node.ID]bool{}
	s.Broadcast(m)
	s.Send(s.ID(), m)
}

// makesMajority counts nodes and not answers, since the network may repeat one.
func (s *server) makesMajority(op *operation, from node.ID) bool {
	op.heard[from] = true
	return len(op.heard) > s.Size()/2
}
