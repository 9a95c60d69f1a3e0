package proxy

import (
	"slices"
	"sync"
	"time"

	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
)

// Options describe the network before any fault. All may be left out.
type Options struct {
	Seed    uint64
	Latency nemesis.Delay
	Network *nemesis.Network
	// Now is the clock that strikes start and end by: by default, the time since [NewNemesis].
	// Delays pass even while it stands still.
	Now func() time.Duration
	// TookEffect is called with the index of a strike that has changed some
	// traffic, at least once. It must not call the nemesis.
	TookEffect func(index int)
}

// A Nemesis decides for any number of proxies. It is safe for concurrent use.
type Nemesis struct {
	options Options
	elapsed func() time.Duration // the clock that delays pass by

	mu             sync.Mutex
	injectedFaults []nemesis.InjectedFault
	senders        map[senderKey]*sender
}

type senderKey struct {
	id     topology.ID
	stream bool
}

// A sender is one node's datagrams, or its streams.
type sender struct {
	view           *nemesis.View // nil until it has seen the current strikes
	injectedFaults []nemesis.InjectedFault
	routes         *nemesis.Routes
	sent           map[topology.ID]uint64
}

// NewNemesis returns a nemesis with no strikes.
func NewNemesis(options Options) *Nemesis {
	start := time.Now()
	if options.TookEffect == nil {
		options.TookEffect = func(int) {}
	}
	return &Nemesis{options: options, elapsed: func() time.Duration { return time.Since(start) }, senders: map[senderKey]*sender{}}
}

// Now returns the time on the clock that strikes start and end by.
func (n *Nemesis) Now() time.Duration { return n.toPlanTime(n.elapsed()) }

func (n *Nemesis) toPlanTime(elapsed time.Duration) time.Duration {
	if n.options.Now == nil {
		return elapsed
	}
	return n.options.Now()
}

// SetFaults replaces the strikes, which are in order of their start. Traffic that is already delayed keeps its time.
func (n *Nemesis) SetFaults(strikes []nemesis.InjectedFault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.injectedFaults = slices.Clone(strikes)
	for _, s := range n.senders {
		s.view = nil
	}
}

// DecideDelivery decides what happens to a datagram that is sent now. Under the same
// seed and strikes, the nth from one node to another always meets the same draws.
func (n *Nemesis) DecideDelivery(from, to topology.ID, size int) nemesis.Fate {
	fate, _ := n.decideDelivery(senderKey{id: from}, to, size)
	return fate
}

// decideDelivery also returns the elapsed time from which the fate's delay counts.
func (n *Nemesis) decideDelivery(from senderKey, to topology.ID, size int) (nemesis.Fate, time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := n.elapsed()
	s := n.getSender(from, now)
	s.sent[to]++
	return s.view.DecideDelivery(to, &node.Parcel{Label: node.Label{Step: uint32(s.sent[to])}}, size), now
}

// isPartitioned reports whether a partition stands between two nodes' streams, in either direction.
func (n *Nemesis) isPartitioned(a, b topology.ID) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := n.elapsed()
	return n.getSender(senderKey{a, true}, now).view.IsPartitioned(b) || n.getSender(senderKey{b, true}, now).view.IsPartitioned(a)
}

func (n *Nemesis) getSender(key senderKey, now time.Duration) *sender {
	s := n.senders[key]
	if s == nil {
		s = &sender{routes: n.options.Network.NewRoutes(key.id), sent: map[topology.ID]uint64{}}
		n.senders[key] = s
	}
	if s.view == nil {
		// TCP hides a copy, so that fault must not count as having taken effect. A custom rule needs messages.
		s.injectedFaults = slices.DeleteFunc(slices.Clone(n.injectedFaults), func(s nemesis.InjectedFault) bool {
			return s.Kind == nemesis.Custom || key.stream && s.Kind == nemesis.Duplicate
		})
		s.view = &nemesis.View{
			Self: key.id, Latency: n.options.Latency, Routes: s.routes,
			Random: nemesis.NewKeyedRand(n.options.Seed), TookEffect: n.options.TookEffect,
		}
	}
	s.view.Advance(s.injectedFaults, n.toPlanTime(now), 0)
	return s
}
