package workloads

import (
	"context"
	"reflect"

	"example.com/squall/checkers"
	"example.com/squall/checkers/ordering"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// InFIFOOrder checks that each node got each other's messages in the order sent.
func InFIFOOrder() Check {
	getGroup := func(m trace.MessageID) [2]node.ID { return [2]node.ID{m.From, m.To} }
	return newOrderCheck(ordering.CheckFIFO, getGroup, "no channel delivered two messages")
}

// InCausalOrder checks that no message overtook one to the same node whose send happened before its own.
func InCausalOrder() Check {
	getGroup := func(m trace.MessageID) node.ID { return m.To }
	return newOrderCheck(ordering.CheckCausal, getGroup, "no node received two messages")
}

// InSynchronousOrder checks that no messages form a crown.
func InSynchronousOrder() Check {
	getGroup := func(trace.MessageID) bool { return true }
	return newOrderCheck(ordering.CheckSynchronous, getGroup, "fewer than two messages were received")
}

// newOrderCheck returns a check of the order of messages within the groups that getGroup
// defines. If no group has two received messages it could not have failed, and is unknown with that explanation.
func newOrderCheck[G comparable](check func(trace.Trace) checkers.Result, getGroup func(trace.MessageID) G, explanation string) Check {
	return newCausalCheck(func(r *Run) checkers.Result {
		result := check(r.Trace)
		if result.Verdict != checkers.Pass {
			return result
		}
		firstReceived := map[G]trace.MessageID{}
		for i := range r.Trace {
			e := &r.Trace[i]
			if e.Layer != trace.Algorithm || e.Kind != trace.Recv {
				continue
			}
			group := getGroup(e.Msg)
			if first, found := firstReceived[group]; found && first != e.Msg {
				return result
			}
			firstReceived[group] = e.Msg
		}
		return checkers.Undecided(result.Name, "%s", explanation)
	})
}

// DeliveredOnce checks that no message arrived twice, and that all had arrived
// when the run finished. It suits a workload that finishes only once its messages are in.
func DeliveredOnce() Check {
	return newCausalCheck(func(r *Run) checkers.Result { return ordering.CheckDelivered(r.Trace, r.Finished) })
}

// newCausalCheck returns a check that reads the algorithm's messages, and of their order only happened-before.
func newCausalCheck(judge func(*Run) checkers.Result) Check {
	return Check{Order: CausalOrder, ReadsMessages: true, Judge: func(_ context.Context, r *Run) checkers.Result { return judge(r) }}
}

// listTypeNames returns what a trace calls the types of the messages.
func listTypeNames(messages []node.Message) (names []string) {
	for _, m := range messages {
		names = append(names, reflect.TypeOf(m).Name())
	}
	return names
}
