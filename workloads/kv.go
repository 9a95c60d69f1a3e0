package workloads

import (
	"math/rand/v2"
	"slices"

	"example.com/squall/checkers/linearizability"
	"example.com/squall/history"
)

// The operations of the key-value workload. Keys and values are integers, and
// a key that was never written holds 0.
const (
	Read  = "read"  // the reply has the key's Value
	Write = "write" // sets the key to Value
	CAS   = "cas"   // sets it to Value if it holds From; otherwise the reply has Mismatch and what it holds
)

// KV returns the key-value service, which must be linearizable. Its clients retry.
func KV() Service {
	return Service{
		Name: "kv", Functions: []string{Read, Write, CAS}, Retry: true,
		Draw: generateKVOperation, Call: buildKVCallEvent, Return: buildKVReturnEvent,
		Checks: []Check{Linearizable(linearizability.CASRegister)},
	}
}

// generateKVOperation writes each value once, which makes the history quick to check and its witnesses plain.
func generateKVOperation(earlier []Operation, keys int, random *rand.Rand) Operation {
	op := Operation{F: []string{Read, Read, Write, CAS}[random.IntN(4)], Key: random.IntN(keys)}
	if op.F != Read {
		op.Value = len(earlier) + 1
	}
	if op.F == CAS {
		// Expect what was written last, so that many succeed.
		for _, old := range slices.Backward(earlier[max(0, len(earlier)-8*keys):]) {
			if old.Key == op.Key && old.F != Read {
				op.From = old.Value
				break
			}
		}
	}
	return op
}

func buildKVCallEvent(op Operation) history.Event {
	e := history.Event{F: op.F, Key: history.Int(op.Key), Value: toNullableValue(op.Value)}
	if op.F == CAS {
		e.Value = history.Pair(toNullableValue(op.From), e.Value)
	}
	return e
}

func buildKVReturnEvent(op Operation, reply Reply) history.Event {
	// A refused compare-and-set did observe the register, and that must be checked too.
	if op.F == Read || reply.Mismatch {
		return history.Event{F: Read, Key: history.Int(op.Key), Value: toNullableValue(reply.Value)}
	}
	return buildKVCallEvent(op)
}
