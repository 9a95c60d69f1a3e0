package synthetic

import (
	"math/rand/v2"
	"slices"
	"strings"

	"example.com/squall/history"
)

func returnsValue(e history.Event) bool {
	return e.Type == history.OK && slices.Contains([]string{"read", "get", "dequeue", "pop"}, e.F)
}

// MutateHistory makes one random change of the kind that a faulty system would. The
// history stays well formed, and may or may not stay linearizable.
func MutateHistory(h history.History, random *rand.Rand) {
	for range 50 {
		i, j := random.IntN(len(h)), random.IntN(len(h))
		e, other := &h[i], &h[j]
		switch change := random.IntN(10); {
		case e.Type == history.Invoke:
			continue
		case change == 0:
			e.Type = history.Fail
		case change == 1:
			e.Type = history.Info
		case change < 4 && e.Type != history.OK && !strings.HasSuffix(string(e.Value), ",null]") && e.F != "get":
			e.Type = history.OK
		case change < 6 && e.Type == history.OK && strings.HasSuffix(string(e.Value), "e]"):
			e.Value = history.Value(strings.NewReplacer("true", "false", "false", "true").Replace(string(e.Value)))
		case change == 4 && h[i-1].Process != e.Process: // it returns sooner
			for ; h[i-1].Process != h[i].Process; i-- {
				h[i-1], h[i] = h[i], h[i-1]
			}
		case change < 8 && returnsValue(*e) && returnsValue(*other) && e.Value != other.Value:
			e.Value, other.Value = other.Value, e.Value
		case change == 8 && returnsValue(*e) && other.Value != e.Value && other.F != "cas":
			e.Value = other.Value
		case change == 9 && returnsValue(*e) && !e.Value.IsNull():
			e.Value = history.Null
		default:
			continue
		}
		return
	}
}

// InjectViolation plants a violation about nine tenths of the way through a long history.
// From a queue or a stack a value comes out far too late. A register gets a stale
// read: of a value seen long before or, where values repeat and so any of them
// may be right, of a new value that is given to a write long before. If the shape
// has crashes that write is one, and an early read shows that it had taken effect.
func InjectViolation(h history.History, s HistoryOptions) {
	find := func(from int, match func(history.Event) bool) int { return from + slices.IndexFunc(h[from:], match) }
	hasValue := func(e history.Event) bool { return returnsValue(e) && !e.Value.IsNull() }
	late := find(len(h)*9/10, hasValue)
	longBefore := max(late-40*s.Clients, 0)
	switch early := find(longBefore, hasValue); {
	case s.Model == "queue" || s.Model == "stack":
		early = find(len(h)/2, hasValue)
		h[early].Type, h[late].Value = history.Fail, h[early].Value
	case s.Values == 0:
		h[late].Value = h[early].Value
	default:
		write := find(longBefore, func(e history.Event) bool { return e.F == "write" && e.Type == history.OK })
		call := write - 1
		for h[call].Process != h[write].Process {
			call--
		}
		h[late].Value = history.Int(s.Values)
		h[call].Value, h[write].Value = h[late].Value, h[late].Value
		if s.CrashProbability > 0 {
			h[write].Type, h[find(write, hasValue)].Value = history.Info, h[late].Value
		}
	}
}
