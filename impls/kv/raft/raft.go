// Package raft is a key-value store on etcd's Raft library, go.etcd.io/raft/v3.
//
// It survives any network and clock faults, and crashes and power losses of any
// nodes. A node drops a torn last record, and stops if a write or a sync fails or
// if synced data is damaged. It is linearizable, retries included, and makes
// progress while a majority can talk. A write costs 4(n-1) messages and a read 2(n-1).
package raft

import (
	"encoding/binary"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.com/squall/checkers/election"
	"example.com/squall/impls/kv"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// electionTicks of silence end a leader's lease. A follower stands for election a random
// number of ticks after that, from a range that grows with the cluster so that one is often first.
const electionTicks = 5

// candidateRole is the role of a node that is asking for votes.
const candidateRole = "candidate"

type replica struct {
	node.Env
	settings
	raft    *raft.RawNode
	log     *log
	machine *kv.Machine
	applied uint64
	// appliedTerm is the term of the last applied entry. Until that is its own, a leader may lack committed writes.
	appliedTerm uint64
	saving      bool
	unsaved     raft.Ready // what is acted on once it is saved
	onSaved     func(error)

	term                             uint64
	electionElapsed, electionTimeout int // in ticks

	writes   map[node.ID]uint64 // the request that each client awaits from this node
	reads    []pendingRead
	lastRead uint64
}

// A pendingRead waits for Raft to confirm an index, and then for the machine to reach it.
type pendingRead struct {
	kv.Command
	id, index uint64
}

func (r *replica) Start() {
	var err error
	r.saving, r.writes, r.onSaved = true, map[node.ID]uint64{}, r.handleSaved
	if r.log, err = openLog(r.Env, r.rules, r.handleOpened); err != nil {
		r.haltOnError(err)
		return
	}
	r.restoreSnapshot(must(r.log.Snapshot()))
	r.raft = must(raft.NewRawNode(&raft.Config{
		ID: toRaftID(r.ID()), Storage: r.log, Applied: r.applied, Logger: logger{r.Env},
		ElectionTick: electionTicks, HeartbeatTick: 1, CheckQuorum: true, PreVote: r.preVote,
		MaxSizePerMsg: 4096, MaxInflightMsgs: 64, DisableProposalForwarding: true,
	}))
	r.resetElectionTimeout()
	r.SetTimer("tick", r.tickLength, r.tick)
}

// tick keeps the followers' election timeout here and not in the library, which
// would draw it from a source that no seed controls.
func (r *replica) tick() {
	r.SetTimer("tick", r.tickLength, r.tick)
	r.electionElapsed++
	switch {
	case r.raft.BasicStatus().RaftState == raft.StateLeader:
		r.electionElapsed = 0
		r.raft.Tick()
	case r.electionElapsed >= r.electionTimeout:
		r.resetElectionTimeout()
		panicOnError(r.raft.Campaign())
	case r.electionElapsed == electionTicks:
		panicOnError(r.raft.ForgetLeader())
	}
	r.processReady()
}

func (r *replica) resetElectionTimeout() {
	r.electionElapsed, r.electionTimeout = 0, electionTicks+1+r.Rand().IntN(max(electionTicks, r.Size()))
}

func (r *replica) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case message:
		if t := m.GetType(); m.GetTerm() >= r.term && (t == pb.MsgApp || t == pb.MsgHeartbeat || t == pb.MsgSnap) {
			r.electionElapsed = 0
		}
		if err := r.raft.Step(m.Message); err != nil {
			r.Logf("ignored %v: %v", m, err)
		}
	case workloads.Request:
		r.serveRequest(kv.Command{Client: from, Request: m})
	}
	r.processReady()
}

func (r *replica) serveRequest(c kv.Command) {
	status := r.raft.BasicStatus()
	switch {
	case status.RaftState != raft.StateLeader || r.appliedTerm != status.GetTerm():
		hint := r.ID()
		if status.Lead != raft.None {
			hint = toNodeID(status.Lead)
		}
		r.Send(c.Client, workloads.Reply{Seq: c.Seq, Refused: true, Hint: hint})
	case c.F == workloads.Read:
		r.read(r, c)
	case r.writes[c.Client] == c.Seq: // a retry of what is already in the log
	case r.raft.Propose(c.Encode()) == nil:
		r.writes[c.Client] = c.Seq
	}
}

// readAfterQuorum answers a read once a majority has confirmed that this node still leads.
func (r *replica) readAfterQuorum(c kv.Command) {
	r.lastRead++
	r.reads = append(r.reads, pendingRead{Command: c, id: r.lastRead})
	r.raft.ReadIndex(binary.AppendUvarint(nil, r.lastRead))
}

// processReady does what Raft asks for: first save, and only then send and apply.
func (r *replica) processReady() {
	for !r.saving && r.raft.HasReady() {
		ready := r.raft.Ready()
		r.observeState(&ready)
		if !r.log.storeReady(&ready) {
			r.applyReady(&ready)
			continue
		}
		r.saving, r.unsaved = true, ready
		r.log.saveEntries(ready.Entries, r.onSaved)
	}
}

func (r *replica) handleSaved(err error) {
	r.saving = false
	if err != nil {
		r.haltOnError(err)
		return
	}
	r.applyReady(&r.unsaved)
	r.processReady()
}

func (r *replica) handleOpened(err error) {
	r.saving = false
	if err != nil {
		r.haltOnError(err)
	}
}

// haltOnError is the only safe answer to a disk that may have lost what it was given.
func (r *replica) haltOnError(cause error) {
	r.Logf("stopping: %v", cause)
	r.saving = true
	r.Expose(election.Leader, false)
	r.Halt()
}

func (r *replica) observeState(ready *raft.Ready) {
	newTerm := ready.HardState != nil && ready.GetTerm() != r.term
	if ready.SoftState == nil && !newTerm {
		return
	}
	status := r.raft.BasicStatus()
	if newTerm || status.Lead != raft.None {
		r.resetElectionTimeout()
	}
	r.term, r.reads = status.GetTerm(), nil
	clear(r.writes)
	r.Expose(election.Term, r.term)
	r.Expose(election.Leader, status.RaftState == raft.StateLeader)
	r.Expose(candidateRole, status.RaftState == raft.StateCandidate)
}

func (r *replica) applyReady(ready *raft.Ready) {
	for _, m := range ready.Messages {
		r.Send(toNodeID(m.GetTo()), message{m})
		if m.GetType() == pb.MsgSnap {
			r.raft.ReportSnapshot(m.GetTo(), raft.SnapshotFinish) // if it is lost, a later probe finds out
		}
	}
	if !raft.IsEmptySnap(ready.Snapshot) {
		r.restoreSnapshot(ready.Snapshot)
	}
	for _, entry := range ready.CommittedEntries {
		r.applyEntry(entry)
	}
	r.answerReads(ready.ReadStates)
	r.raft.Advance(*ready)
	if r.applied >= r.log.snapshotIndex+r.snapshotEvery {
		r.log.compactTo(r.applied, must(r.machine.Snapshot()))
	}
}

func (r *replica) applyEntry(entry *pb.Entry) {
	r.applied, r.appliedTerm = entry.GetIndex(), entry.GetTerm()
	if len(entry.GetData()) == 0 {
		return // a new leader's first entry
	}
	c := kv.DecodeCommand(entry.GetData())
	if reply := r.machine.Apply(c); r.writes[c.Client] == reply.Seq {
		delete(r.writes, c.Client)
		r.Send(c.Client, reply)
	}
}

func (r *replica) answerReads(confirmed []raft.ReadState) {
	for _, state := range confirmed {
		id, _ := binary.Uvarint(state.RequestCtx)
		if i := slices.IndexFunc(r.reads, func(waiting pendingRead) bool { return waiting.id == id }); i >= 0 {
			r.reads[i].index = state.Index
		}
	}
	for len(r.reads) > 0 && r.reads[0].index != 0 && r.reads[0].index <= r.applied {
		r.Send(r.reads[0].Client, r.machine.Read(r.reads[0].Request))
		r.reads = r.reads[1:]
	}
}

func (r *replica) restoreSnapshot(snapshot *pb.Snapshot) {
	r.machine = must(kv.Restore(snapshot.GetData()))
	r.applied, r.appliedTerm = snapshot.GetMetadata().GetIndex(), snapshot.GetMetadata().GetTerm()
}

// settings are a run's options, and the rules.
type settings struct {
	rules
	tickLength    time.Duration
	snapshotEvery uint64
	preVote       bool
}
