package nemesis

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/topology"
)

// A Fate is what the network does with one message. The zero Fate leaves it alone.
type Fate struct {
	Lost   bool
	Delay  time.Duration
	Repeat time.Duration // if positive, a copy arrives this much after the original
}

// A Rule is a custom fault. While it is in force it chooses a fate for each of
// the algorithm's messages, and for each resend of one by a link layer.
type Rule func(from, to topology.ID, m node.Message, random *rand.Rand) Fate

// DecideDelivery decides what happens to a parcel of the given encoded size that this node sends now.
func (v *View) DecideDelivery(to topology.ID, p *node.Parcel, size int) Fate {
	link := v.Random.Derive(uint64(uint32(v.Self))<<32 | uint64(uint32(to)))
	dice := link.Derive(uint64(p.Label.Step)<<32 | uint64(p.Label.Nth))
	fate := Fate{Delay: v.Latency.Sample(&dice)}
	if v.ClientsHaveNoLatency && min(to, v.Self).IsClient() && !isServiceMessage(p.Body) {
		fate.Delay = 0
	}
	if v.Routes != nil && to != v.Self {
		fate.Delay += v.Routes.sampleDelay(to, size, v.now, dice)
	}
	if to == v.Self || to.IsClient() || v.Self.IsClient() {
		return fate
	}
	for i := range v.active {
		s := &v.active[i]
		if !s.affectsAllLinks && !s.affectsLink(v.Self, to) || s.Nth > 0 && s.Nth != int(p.Label.Nth)+1 {
			continue
		}
		// Each strike has its own dice, so removing one does not change what the others do.
		own := dice.Derive(s.salt)
		if s.Rate > 0 && !own.SampleBool(s.Rate) {
			continue
		}
		var added Fate
		switch s.Kind {
		case Custom:
			if m := v.unwrapPayload(p.Body); m != nil {
				added = v.Model.Rules[s.Mode](v.Self, to, m, own.Rand())
			}
		case Reorder:
			added.Delay = s.computeReorderDelay(v.now, link, own)
		default:
			added = v.decideNetworkDelivery(s.InjectedFault, size, own)
		}
		if added == (Fate{}) {
			continue
		}
		v.RecordEffect(s.Index)
		if added.Lost {
			return added
		}
		fate.Delay += max(added.Delay, 0)
		fate.Repeat = max(fate.Repeat, added.Repeat)
	}
	return fate
}

// IsPartitioned reports whether a partition keeps what this node sends now from another.
func (v *View) IsPartitioned(to topology.ID) bool {
	for i := range v.active {
		if s := &v.active[i]; s.Kind == Partition && (s.affectsAllLinks || s.affectsLink(v.Self, to)) {
			return true
		}
	}
	return false
}

func (v *View) decideNetworkDelivery(s *InjectedFault, size int, dice KeyedRand) Fate {
	switch {
	case s.Kind == Partition, s.Kind == Loss:
		return Fate{Lost: true}
	case s.Kind == Duplicate:
		return Fate{Repeat: 1 + dice.SampleDuration(s.Delay)}
	case s.Mode == Bandwidth:
		v.uplinkFreeAt = max(v.uplinkFreeAt, v.now) + time.Duration(size)*time.Second/time.Duration(s.BytesPerSecond)
		// What is queued leaves when the limit is lifted, so that a healed run is healed.
		return Fate{Delay: min(v.uplinkFreeAt, s.End) - v.now}
	default: // a latency fault, or a slow traitor
		return Fate{Delay: Delay{s.Mode, s.Delay}.Sample(&dice)}
	}
}

// priorityLevels is the number of ranks. Each waits four times as long as the
// one above, so that a whole exchange on a higher link goes first.
const priorityLevels = 4

func (s *InjectedFault) computeReorderDelay(now time.Duration, link, dice KeyedRand) time.Duration {
	switch s.Mode {
	case Stall:
		return s.End - now
	case Priority:
		link = link.Derive(s.computeSalt())
		return s.Delay >> (2 * (link.Uint64() % priorityLevels))
	default:
		return dice.SampleDuration(s.Delay)
	}
}

// unwrapPayload returns the algorithm's message inside m, or nil if m is a link layer's own, such as an acknowledgement.
func (v *View) unwrapPayload(m node.Message) node.Message {
	for frame, ok := m.(node.Frame); ok; frame, ok = m.(node.Frame) {
		m = frame.Cargo().Body
	}
	for _, layer := range v.Layers {
		if slices.ContainsFunc(layer.Messages, func(own node.Message) bool { return reflect.TypeOf(own) == reflect.TypeOf(m) }) {
			return nil
		}
	}
	return m
}

func (s *InjectedFault) computeSalt() uint64 { return uint64(s.Start)<<8 | uint64(s.Kind[0]^s.Kind[1]) }

// affectsLink reports whether the strike acts on what one node sends to another.
func (s *InjectedFault) affectsLink(from, to topology.ID) bool {
	switch {
	case s.Kind == Partition:
		return s.partitionsLink(from, to)
	case s.Kind == Byzantine && s.Mode == Slow:
		return s.AffectsNode(from)
	case !s.AffectsLinks():
		return false
	case len(s.To) > 0:
		return (len(s.Nodes) == 0 || s.AffectsNode(from)) && slices.Contains(s.To, to)
	default:
		return len(s.Nodes) == 0 || s.AffectsNode(from) || s.AffectsNode(to)
	}
}

func (s *InjectedFault) partitionsLink(from, to topology.ID) bool {
	switch s.Mode {
	case OneWay:
		if len(s.To) > 0 {
			return s.AffectsNode(from) && slices.Contains(s.To, to)
		}
		return s.AffectsNode(from) && !s.AffectsNode(to)
	case Bridge:
		bridge := s.Nodes[len(s.Nodes)-1]
		return from != bridge && to != bridge && s.AffectsNode(from) != s.AffectsNode(to)
	case Ring:
		// Each node reaches a majority, and no two reach the same one.
		n := len(s.Nodes)
		apart := (slices.Index(s.Nodes, from) - slices.Index(s.Nodes, to) + n) % n
		return min(apart, n-apart) > (n+2)/4
	default:
		return s.AffectsNode(from) != s.AffectsNode(to)
	}
}

// isServiceMessage reports whether a message is to or from a service, which lives beside a client but is as far away as a node.
func isServiceMessage(m node.Message) bool {
	w, ok := m.(wire.Message)
	return ok && w.Service() != ""
}
