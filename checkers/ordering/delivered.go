package ordering

import (
	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// CheckDelivered checks that every receipt is of a message that was sent and not
// yet received and, if the run has finished, that no message is left. One whose
// sender or receiver crashed at any time may be missing. It takes linear time.
func CheckDelivered(t trace.Trace, finished bool) checkers.Result {
	const name = "delivered-once"
	inFlight, crashed := map[trace.MessageID]int{}, map[node.ID]bool{}
	sends := 0
	for i := range t {
		switch e := &t[i]; {
		case e.Layer != trace.Algorithm:
		case e.Kind == trace.Send:
			inFlight[e.Msg] = i
			sends++
		case e.Kind == trace.Recv:
			if _, due := inFlight[e.Msg]; !due {
				return describeUnexpectedReceipt(name, t[:i], e)
			}
			delete(inFlight, e.Msg)
		default:
			down, _ := trace.Get[bool](e, node.Crashed)
			crashed[e.Node] = crashed[e.Node] || down
		}
	}
	first, missing := len(t), 0
	for id, sent := range inFlight {
		if !crashed[id.From] && !crashed[id.To] {
			first, missing = min(first, sent), missing+1
		}
	}
	switch {
	case sends == 0:
		return checkers.Undecided(name, "no message was sent")
	case missing == 0 && len(inFlight) == sends:
		return checkers.Undecided(name, "no message was received, and crashes excuse all that were sent")
	case missing == 0:
		return checkers.Passed(name)
	case finished:
		witness := newSendWitness("lost-message", &t[first])
		return checkers.Failed(name, "%s was never received; messages missing in all: %d", nameByID.describe(&t[first]), missing).WithWitness(witness)
	default:
		return checkers.Undecided(name, "the run did not finish, and %s had not been received", nameByID.describe(&t[first]))
	}
}

// describeUnexpectedReceipt returns the failure for a receipt that follows the given events, in which its message is not on its way.
func describeUnexpectedReceipt(name string, before trace.Trace, receipt *trace.Event) checkers.Result {
	for i := range before {
		if e := &before[i]; e.Layer == trace.Algorithm && e.Kind == trace.Send && e.Msg == receipt.Msg {
			witness := newSendWitness("duplicated-message", e)
			return checkers.Failed(name, "%s was received twice", nameByID.describe(e)).WithWitness(witness)
		}
	}
	witness := checkers.NewWitness("unsent-message", receipt.Node, receipt.Msg.From).WithTimes(receipt.Time)
	return checkers.Failed(name, "%v received a message that %v had not sent", receipt.Node, receipt.Msg.From).WithWitness(witness)
}
