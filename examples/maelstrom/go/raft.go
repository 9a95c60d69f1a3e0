package main

import (
	"encoding/json"
	"os"
	"slices"
	"time"
)

const heartbeat = 25 * time.Millisecond

type entry struct {
	Term    int
	Request Message
}

// A record is a change to what must outlast a crash: the entries replace the log from an index on.
type record struct {
	Term    int
	Vote    string
	From    int
	Entries []entry
}

// raft serves lin-kv. An index here is a length of the log.
type raft struct {
	*Node
	term    int
	vote    string
	log     []entry
	leader  string
	votes   map[string]bool
	silence int // heartbeats until an election

	next, match     map[string]int
	commit, applied int
	state           registers

	journal   func() (old []record, add func(record))
	remember  func(record)
	committed func() int // at a leader
}

func newRaft(n *Node) *raft {
	r := &raft{Node: n, state: newRegisters(), journal: n.journal}
	r.committed = r.heldByMajority
	return r
}

// openJournal uses the node's working folder, which is its own and outlasts a crash.
// It does not sync, as only the process is killed.
func openJournal() (old []record, add func(record)) {
	file, err := os.OpenFile("raft.jsonl", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	check(err)
	whole := int64(0)
	for in, r := json.NewDecoder(file), (record{}); in.Decode(&r) == nil; r = (record{}) {
		old, whole = append(old, r), in.InputOffset()
	}
	check(file.Truncate(whole))
	return old, func(r record) { check(json.NewEncoder(file).Encode(r)) }
}

func (r *raft) start() {
	var old []record
	old, r.remember = r.journal()
	for _, change := range old {
		r.take(change)
	}
	for _, kind := range []string{"read", "write", "cas"} {
		On(r.Node, kind, func(m Message, _ struct{}) { r.onRequest(m) })
	}
	On(r.Node, "forward", func(_ Message, body struct{ Request Message }) { r.propose(body.Request) })
	On(r.Node, "vote", r.onVote)
	On(r.Node, "append", r.onAppend)
	r.wait()
	r.Every(heartbeat, func() {
		r.silence--
		if r.leader == r.ID {
			r.replicate()
		} else if r.silence <= 0 {
			r.stand()
		}
	})
}

func (r *raft) take(change record) {
	r.term, r.vote, r.log = change.Term, change.Vote, append(r.log[:change.From], change.Entries...)
}

func (r *raft) save(change record) { r.remember(change); r.take(change) }

func (r *raft) wait() { r.silence = 8 + r.Random.IntN(8) }

func (r *raft) termAt(index int) int {
	if index == 0 {
		return 0
	}
	return r.log[index-1].Term
}

// current steps down for a later term, and reports whether the term is now this node's.
func (r *raft) current(term int) bool {
	if term > r.term {
		r.leader, r.votes = "", nil
		r.save(record{Term: term, From: len(r.log)})
	}
	return term == r.term
}

// A position is the sender's term, and a place in its log.
type position struct{ Term, Index, IndexTerm int }

type answer struct {
	Term int
	OK   bool
}

func (r *raft) stand() {
	r.wait()
	r.save(record{Term: r.term + 1, Vote: r.ID, From: len(r.log)})
	r.leader, r.votes = "", map[string]bool{}
	r.count(r.ID)
	for _, peer := range r.Others() {
		term := r.term
		r.Call(peer, Fields{"type": "vote", "term": term, "index": len(r.log), "indexTerm": r.termAt(len(r.log))}, func(m Message) {
			if a := decode[answer](m.Body); r.current(a.Term) && term == r.term && a.OK {
				r.count(peer)
			}
		})
	}
}

func (r *raft) count(voter string) {
	r.votes[voter] = true
	if r.leader == "" && len(r.votes) > len(r.IDs)/2 {
		r.leader, r.next, r.match = r.ID, map[string]int{}, map[string]int{}
		for _, peer := range r.Others() {
			r.next[peer] = len(r.log)
		}
	}
}

func (r *raft) onVote(m Message, p position) {
	last := r.termAt(len(r.log))
	upToDate := p.IndexTerm > last || p.IndexTerm == last && p.Index >= len(r.log)
	granted := r.current(p.Term) && upToDate && (r.vote == "" || r.vote == m.Src)
	if granted {
		r.wait()
		r.save(record{Term: r.term, Vote: m.Src, From: len(r.log)})
	}
	r.Reply(m, Fields{"term": r.term, "ok": granted})
}

func (r *raft) onRequest(m Message) {
	switch r.leader {
	case "":
		r.Reply(m, Fields{"type": "error", "code": 11, "text": "there is no leader"})
	case r.ID:
		r.propose(m)
	default:
		r.Send(r.leader, Fields{"type": "forward", "request": m})
	}
}

func (r *raft) propose(request Message) {
	if r.leader == r.ID {
		r.save(record{r.term, r.vote, len(r.log), []entry{{r.term, request}}})
		r.replicate()
	}
}

func (r *raft) replicate() {
	for _, peer := range r.Others() {
		term, from, to := r.term, r.next[peer], min(len(r.log), r.next[peer]+100)
		r.Call(peer, Fields{"type": "append", "term": term, "index": from, "indexTerm": r.termAt(from), "entries": r.log[from:to], "commit": r.commit}, func(m Message) {
			switch a := decode[answer](m.Body); {
			case !r.current(a.Term) || term != r.term:
			case a.OK:
				r.match[peer], r.next[peer] = max(r.match[peer], to), max(r.next[peer], to)
				r.advance(r.committed())
			default:
				r.next[peer] = from / 2
			}
		})
	}
	r.advance(r.committed())
}

type appendBody struct {
	position
	Entries []entry
	Commit  int
}

func (r *raft) onAppend(m Message, a appendBody) {
	fits := r.current(a.Term) && a.Index <= len(r.log) && r.termAt(a.Index) == a.IndexTerm
	if a.Term == r.term {
		r.leader = m.Src
		r.wait()
	}
	if end := a.Index + len(a.Entries); fits {
		if end > len(r.log) || end > a.Index && r.termAt(end) != a.Entries[len(a.Entries)-1].Term {
			r.save(record{r.term, r.vote, a.Index, a.Entries})
		}
		r.advance(min(a.Commit, end))
	}
	r.Reply(m, Fields{"term": r.term, "ok": fits})
}

func (r *raft) heldByMajority() int {
	held := []int{len(r.log)}
	for _, peer := range r.Others() {
		held = append(held, r.match[peer])
	}
	slices.Sort(held)
	if index := held[(len(held)-1)/2]; r.termAt(index) == r.term {
		return index
	}
	return 0
}

func (r *raft) advance(commit int) {
	for r.commit = max(r.commit, commit); r.applied < min(r.commit, len(r.log)); r.applied++ {
		request := r.log[r.applied].Request
		if reply := r.state.apply(request); reply != nil && r.leader == r.ID {
			r.Reply(request, reply)
		}
	}
}
