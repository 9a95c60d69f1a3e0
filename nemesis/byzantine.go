package nemesis

import (
	"math/rand/v2"
	"reflect"

	"example.com/squall/node"
	"example.com/squall/topology"
)

// A Traitor stands between a node's honest code and its link layers. It can
// say anything, but only in the node's own name. Like a node, it must be
// deterministic.
type Traitor interface {
	// Hear shows it a message that has reached this node or, for a traitor of
	// the algorithm's own, any of its accomplices.
	Hear(from, to topology.ID, m node.Message)
	// Betray returns what to send in place of m, which is the traitor's own copy to change.
	Betray(to topology.ID, m node.Message) []node.Message
}

// A Plot is what a traitor knows when it turns.
type Plot struct {
	Self     topology.ID
	Traitors []topology.ID // the accomplices, Self among them
	Size     int
	Rand     *rand.Rand
	Secret   uint64    // a random number that all accomplices share
	Keys     node.Keys // sign as Self, and as nobody else
}

// NewByzantineBehavior returns the traitor for a Byzantine strike. Types holds a value of
// each of the algorithm's message types. The result is nil for the modes that
// do not touch what a node says: twins, and a slow traitor.
func (m *Model) NewByzantineBehavior(s *InjectedFault, plot Plot, types []node.Message) Traitor {
	if custom := m.Traitors[s.Mode]; custom != nil {
		return custom(plot)
	}
	if s.Mode == Chosen {
		return m.Lies.NewBehavior(plot, newMoveSequence(s.Moves))
	}
	if s.Mode == Twins || s.Mode == Slow {
		return nil
	}
	return &mutator{mode: s.Mode, rate: s.Rate, random: plot.Rand, keys: plot.Keys, nodeCount: plot.Size, types: types}
}

// A traitor remembers this many messages, chosen evenly from all that it has seen.
const replayBufferSize = 64

type mutator struct {
	mode         Mode
	rate         float64
	random       *rand.Rand
	keys         node.Keys
	nodeCount    int
	types        []node.Message
	seenCount    int
	replayBuffer []node.Message
}

func (l *mutator) Hear(from, _ topology.ID, m node.Message) {
	if !from.IsClient() {
		l.sampleForReplay(m)
	}
}

func (l *mutator) sampleForReplay(m node.Message) {
	if l.mode != Replay {
		return
	}
	l.seenCount++
	if len(l.replayBuffer) < replayBufferSize {
		l.replayBuffer = append(l.replayBuffer, m)
	} else if i := l.random.IntN(l.seenCount); i < replayBufferSize {
		l.replayBuffer[i] = m
	}
}

func (l *mutator) Betray(to topology.ID, m node.Message) []node.Message {
	if !to.IsClient() {
		defer l.sampleForReplay(m)
	}
	if l.rate > 0 && l.random.Float64() >= l.rate {
		return []node.Message{m}
	}
	switch l.mode {
	case Silence:
		return nil
	case Replay:
		if len(l.replayBuffer) == 0 || to.IsClient() {
			return []node.Message{m}
		}
		return []node.Message{l.replayBuffer[l.random.IntN(len(l.replayBuffer))], m}
	case Garbage:
		kind := reflect.TypeOf(m)
		if !to.IsClient() && len(l.types) > 0 && l.random.IntN(2) == 0 {
			kind = reflect.TypeOf(l.types[l.random.IntN(len(l.types))])
		}
		return []node.Message{Reseal(l.keys, l.generateGarbage(kind, m))}
	default:
		return []node.Message{Reseal(l.keys, mutateMessage(m, l.random))}
	}
}
