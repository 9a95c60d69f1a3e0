// Package failover is what the two kinds of passive replication share: telling
// which node is the primary, and holding its replies until they are safe to send.
package failover

import (
	"slices"
	"time"

	"example.com/squall/checkers/election"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

const (
	maxDelay = 100 * time.Millisecond
	// HeartbeatInterval is the time between a node's heartbeats.
	HeartbeatInterval = 50 * time.Millisecond
)

// Sizes are those that a [Group] can have.
var Sizes = harness.Sizes{Max: 128, WhyMax: "each beat takes n² messages, and a run is held in memory"}

// NewFaultModel returns the faults under which a [Group] never takes a running node for dead.
func NewFaultModel() nemesis.Model {
	return nemesis.Model{
		Kinds: []nemesis.Kind{nemesis.Crash, nemesis.Latency}, Faulty: nemesis.AllButOne,
		MaxDelay: maxDelay, Roles: []string{election.Leader},
	}
}

// ComputeTimeout returns the silence after which a node is dead: a beat, a late timer, and a late message.
func ComputeTimeout(c harness.Config) time.Duration {
	return HeartbeatInterval + 2*max(maxDelay, 4*c.Latency) + time.Millisecond
}

// A Heartbeat says that its sender is running.
type Heartbeat struct{}

// A Group is the nodes that one of them takes to be alive. The first is the primary.
type Group struct {
	env          node.Env
	timeout      time.Duration
	onPromotion  func()
	onBackupLost func()
	alive        []node.ID
}

// JoinGroup starts the heartbeats. It calls promote when this node takes the place of
// a primary, and shrunk when it is the primary and has lost a backup.
func JoinGroup(env node.Env, timeout time.Duration, promote, shrunk func()) *Group {
	g := &Group{env: env, timeout: timeout, onPromotion: promote, onBackupLost: shrunk, alive: topology.Nodes(env.Size())}
	g.exposeMembership()
	g.sendHeartbeats()
	for _, peer := range env.Peers() {
		g.resetFailureTimer(peer)
	}
	return g
}

// Primary returns the first node that is alive.
func (g *Group) Primary() node.ID { return g.alive[0] }

// IsPrimary reports whether this node is the primary.
func (g *Group) IsPrimary() bool { return g.Primary() == g.env.ID() }

// Backups returns the nodes after the primary.
func (g *Group) Backups() []node.ID { return g.alive[1:] }

// FilterMessage takes heartbeats, and reports whether a message is another kind, from a client or a node that is alive.
func (g *Group) FilterMessage(from node.ID, m node.Message) bool {
	if !from.IsClient() && !slices.Contains(g.alive, from) {
		return false
	}
	_, isHeartbeat := m.(Heartbeat)
	if isHeartbeat {
		g.resetFailureTimer(from)
	}
	return !isHeartbeat
}

// FollowPrimary takes a new primary's word that the nodes before it are dead.
func (g *Group) FollowPrimary(primary node.ID) {
	for g.Primary() < primary && !g.IsPrimary() {
		g.removePeer(g.Primary())
	}
}

// RedirectClient sends a client to the primary.
func (g *Group) RedirectClient(client node.ID, r workloads.Request) {
	g.env.Send(client, workloads.Reply{Seq: r.Seq, Refused: true, Hint: g.Primary()})
}

func (g *Group) sendHeartbeats() {
	for _, id := range g.alive {
		if id != g.env.ID() {
			g.env.Send(id, Heartbeat{})
		}
	}
	g.env.SetTimer("heartbeat", HeartbeatInterval, g.sendHeartbeats)
}

func formatTimerName(peer node.ID) string { return "silence:" + peer.String() }

func (g *Group) resetFailureTimer(peer node.ID) {
	g.env.SetTimer(formatTimerName(peer), g.timeout, func() { g.removePeer(peer) })
}

func (g *Group) removePeer(peer node.ID) {
	led := g.IsPrimary()
	g.env.StopTimer(formatTimerName(peer))
	g.alive = slices.DeleteFunc(g.alive, func(id node.ID) bool { return id == peer })
	g.exposeMembership()
	if led {
		g.onBackupLost()
	} else if g.IsPrimary() {
		g.onPromotion()
	}
}

func (g *Group) exposeMembership() {
	g.env.Expose("alive", g.alive)
	g.env.Expose(election.Leader, g.IsPrimary())
}
