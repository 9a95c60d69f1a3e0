package etcd

import (
	"log"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.com/squall/checkers/election"
	"example.com/squall/impls/kv"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// electionTicks of silence end a leader's lease. A follower stands for election after up to twice that.
const electionTicks = 5

type member struct {
	node.Env
	guard      guard
	tickLength time.Duration

	raft    *raft.RawNode
	storage *raft.MemoryStorage
	machine *kv.Machine
	applied uint64
	leading bool

	silence, patience int // in ticks

	writes map[node.ID]uint64 // the request that each client awaits from this member
	reads  []*read
	serial int // the last number put in a context
}

func (m *member) Start() {
	m.storage, m.machine, m.writes = raft.NewMemoryStorage(), kv.NewMachine(), map[node.ID]uint64{}
	origin := pb.SnapshotMetadata{Index: 1}
	for _, id := range topology.Nodes(m.Size()) {
		origin.ConfState.Voters = append(origin.ConfState.Voters, raftID(id))
	}
	check(m.storage.ApplySnapshot(pb.Snapshot{Metadata: origin}))
	var err error
	m.raft, err = raft.NewRawNode(&raft.Config{
		ID: raftID(m.ID()), Storage: m.storage, Logger: &raft.DefaultLogger{Logger: log.New(logWriter{m.Env}, "", 0)},
		ElectionTick: electionTicks, HeartbeatTick: 1, CheckQuorum: true, PreVote: true, ReadOnlyOption: raft.ReadOnlySafe,
		MaxSizePerMsg: 4096, MaxInflightMsgs: 64,
	})
	check(err)
	m.resetPatience()
	if m.ID() == 0 {
		m.patience = 1 // so that a script knows who leads first
	}
	m.SetTimer("tick", m.tickLength, m.tick)
}

// tick keeps the followers' election timeout here and not in the library, which
// would draw it from a source that no seed controls.
func (m *member) tick() {
	m.SetTimer("tick", m.tickLength, m.tick)
	m.silence++
	switch {
	case m.raft.BasicStatus().RaftState == raft.StateLeader:
		m.resetPatience()
		m.raft.Tick()
	case m.silence >= m.patience:
		m.resetPatience()
		check(m.raft.Campaign())
	case m.silence == electionTicks:
		check(m.raft.ForgetLeader())
	}
	m.retryReads()
	m.advance()
}

func (m *member) resetPatience() {
	m.silence, m.patience = 0, electionTicks+1+m.Rand().IntN(electionTicks)
}

func (m *member) Receive(from node.ID, received node.Message) {
	switch received := received.(type) {
	case message:
		m.step(received.Message)
	case workloads.Request:
		m.serve(kv.Command{Client: from, Request: received})
	}
	m.advance()
}

func (m *member) step(received pb.Message) {
	received.Entries = slices.Clone(received.Entries) // the library writes to those of a proposal
	switch received.Type {
	case pb.MsgApp, pb.MsgHeartbeat:
		if received.Term >= m.raft.BasicStatus().Term {
			m.silence = 0
		}
	case pb.MsgReadIndex:
		if m.guard == atLeader {
			received.Entries[0].Data = m.unique(string(received.Entries[0].Data))
		}
	default:
	}
	if err := m.raft.Step(received); err != nil {
		m.Logf("ignored %v: %v", message{received}, err)
	}
}

func (m *member) serve(c kv.Command) {
	switch {
	case c.F == workloads.Read:
		m.beginRead(c)
	case m.raft.Propose(c.Encode()) == nil:
		m.writes[c.Client] = c.Seq
	default:
		m.Send(c.Client, workloads.Reply{Seq: c.Seq, Refused: true, Hint: m.ID()})
	}
}

// advance does what the library asks for: first save, and only then send and apply.
func (m *member) advance() {
	for m.raft.HasReady() {
		ready := m.raft.Ready()
		check(m.storage.Append(ready.Entries))
		if ready.SoftState != nil && m.leading != (ready.RaftState == raft.StateLeader) {
			m.leading = !m.leading
			m.Expose(election.Leader, m.leading)
			if m.leading {
				m.Expose(election.Term, m.raft.BasicStatus().Term)
			}
		}
		for _, out := range ready.Messages {
			m.Send(nodeID(out.To), message{out})
		}
		for _, entry := range ready.CommittedEntries {
			m.apply(entry)
		}
		m.answerReads(ready.ReadStates)
		m.raft.Advance(ready)
	}
}

func (m *member) apply(entry pb.Entry) {
	m.applied = entry.Index
	if len(entry.Data) == 0 {
		return // a new leader's first entry
	}
	c := kv.DecodeCommand(entry.Data)
	if reply := m.machine.Apply(c); m.writes[c.Client] == reply.Seq {
		delete(m.writes, c.Client)
		m.Send(c.Client, reply)
	}
}
