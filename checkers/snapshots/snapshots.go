package snapshots

import (
	"cmp"
	"maps"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// CheckConsistent checks that no snapshot holds the receipt of a program message
// without its send. The program's messages are those of the named types.
func CheckConsistent(t trace.Trace, nodes int, program ...string) checkers.Result {
	const name = "consistent-cut"
	l, err := summarizeTrace(t, nodes, program)
	if err != nil {
		return checkers.Undecided(name, "%v", err)
	}
	for _, m := range l.messages {
		if id := m.send.Msg; m.receiveEpoch < min(m.sendEpoch, l.nodes[id.To].savedCount) {
			witness := checkers.NewWitness("orphan-message", id.From, id.To).WithTimes(m.send.Time)
			return checkers.Failed(name, "snapshot %d holds the receipt of %v and not its send: %v saved its state before sending it, and %v after receiving it",
				m.receiveEpoch+1, m, id.From, id.To).WithWitness(witness)
		}
	}
	if l.countSavedByAll() == 0 || len(l.messages) == 0 && nodes > 1 {
		return checkers.Undecided(name, "not every node exposed %q, or the program sent nothing", Saved)
	}
	return checkers.Passed(name)
}

// A messageKey is how a node names a message in transit to it.
type messageKey struct{ sender, ordinal int64 }

// CheckChannelStates checks that each node recorded, once, just the program messages
// to it whose send is in the snapshot and whose receipt is not.
func CheckChannelStates(t trace.Trace, nodes int, program ...string) checkers.Result {
	const name = "channel-states"
	l, err := summarizeTrace(t, nodes, program)
	if err != nil {
		return checkers.Undecided(name, "%v", err)
	}
	inboxes := make([][]*programMessage, nodes)
	for _, m := range l.messages {
		inboxes[m.send.Msg.To] = append(inboxes[m.send.Msg.To], m)
	}
	result, snapshots := checkers.Undecided(name, "no node exposed %q for a snapshot that all had saved", Recorded), l.countSavedByAll()
	for id, inbox := range inboxes {
		slices.SortStableFunc(inbox, func(a, b *programMessage) int { return cmp.Compare(a.sendEpoch, b.sendEpoch) })
		var inTransit []*programMessage
		for _, number := range slices.Sorted(maps.Keys(l.nodes[id].snapshots)) {
			if number > snapshots {
				break
			}
			for ; len(inbox) > 0 && inbox[0].sendEpoch < number; inbox = inbox[1:] {
				inTransit = append(inTransit, inbox[0])
			}
			inTransit = slices.DeleteFunc(inTransit, func(m *programMessage) bool { return m.receiveEpoch < number })
			result = compareChannelState(name, node.ID(id), number, inTransit, l.nodes[id].snapshots[number].inTransit)
			if result.Verdict == checkers.Fail {
				return result
			}
		}
	}
	if result.Verdict != checkers.Pass {
		return result
	}
	if len(l.messages) == 0 && nodes > 1 {
		return checkers.Undecided(name, "no message of the program's types %v was sent", program)
	}
	if id := slices.IndexFunc(l.nodes, func(a nodeState) bool { return len(a.snapshots) == 0 }); id >= 0 {
		return checkers.Undecided(name, "%v never exposed %q, so the channels to it were not checked", node.ID(id), Recorded)
	}
	return result
}

func compareChannelState(name string, id node.ID, number int, inTransit []*programMessage, recorded []int64) checkers.Result {
	unmatched := map[messageKey]int{}
	for pair := range slices.Chunk(recorded, 2) {
		unmatched[messageKey{pair[0], pair[1]}]++
	}
	for _, m := range inTransit {
		e := messageKey{int64(m.send.Msg.From), m.ordinal}
		unmatched[e]--
		if unmatched[e] < 0 {
			witness := checkers.NewWitness("unrecorded-message", m.send.Msg.From, id).WithTimes(m.send.Time)
			return checkers.Failed(name, "%v is in transit in snapshot %d, and %v did not record it", m, number, id).WithWitness(witness)
		}
	}
	for pair := range slices.Chunk(recorded, 2) {
		if unmatched[messageKey{pair[0], pair[1]}] > 0 {
			witness := checkers.NewWitness("extra-message", id, node.ID(pair[0]))
			return checkers.Failed(name, "in snapshot %d, %v recorded program message %d from %v, counted from 0, which is not in transit or is recorded twice",
				number, id, pair[1], node.ID(pair[0])).WithWitness(witness)
		}
	}
	return checkers.Passed(name)
}

// CheckMoneyConserved checks that each complete snapshot holds as much money as the nodes began with.
func CheckMoneyConserved(t trace.Trace, nodes int) checkers.Result {
	const name = "money-conserved"
	l, err := summarizeTrace(t, nodes, nil)
	if err != nil {
		return checkers.Undecided(name, "%v", err)
	}
	var opening int64
	sums, parts := map[int]int64{}, map[int]int{}
	for id, a := range l.nodes {
		if a.initialBalance == nil {
			return checkers.Undecided(name, "%v did not expose %q", node.ID(id), Balance)
		}
		opening += *a.initialBalance
		for number, p := range a.snapshots {
			if p.hasMoney {
				sums[number] += p.money
				parts[number]++
			}
		}
	}
	result := checkers.Undecided(name, "there is no snapshot for which every node exposed %q and %q", Money, Recorded)
	for _, number := range slices.Sorted(maps.Keys(sums)) {
		switch {
		case parts[number] < nodes:
		case sums[number] != opening:
			witness := checkers.NewWitness("wrong-total")
			return checkers.Failed(name, "snapshot %d holds %d in money, and the nodes began with %d", number, sums[number], opening).WithWitness(witness)
		default:
			result = checkers.Passed(name)
		}
	}
	return result
}
