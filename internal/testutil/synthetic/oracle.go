package synthetic

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"example.com/squall/history"
)

// A step is an operation, prepared so that the model does no parsing.
type step struct {
	f        string
	key      history.Value
	from, to history.Value
	result   history.Value
	unknown  bool
}

// ToPorcupine returns a model and a history in the form that a user of Porcupine
// would give them: split by key, without failed operations or reads that have no result.
func ToPorcupine(model string, h history.History) (porcupine.Model, []porcupine.Operation, error) {
	pairs, err := h.Operations()
	var operations []porcupine.Operation
	for _, pair := range pairs {
		call := h[pair.Call]
		s := &step{f: call.F, key: call.Key, to: call.Value, result: h.Result(pair), unknown: h.Outcome(pair) == history.Info}
		if h.Outcome(pair) == history.Fail || s.unknown && slices.Contains([]string{"read", "get", "contains"}, s.f) {
			continue
		}
		switch {
		case s.f == "cas":
			s.from, s.to, _ = call.Value.Split()
		case model == "linearizable-set":
			s.to, _, _ = call.Value.Split()
			_, s.result, _ = s.result.Split()
		case model == "kv":
			s.to = history.Value(strings.Trim(string(s.to), `"`))
			s.result = history.Value(strings.Trim(strings.TrimPrefix(string(s.result), "null"), `"`))
		}
		end := int64(pair.Completion)
		if s.unknown {
			end = math.MaxInt64
		}
		operations = append(operations, porcupine.Operation{Input: s, Call: int64(pair.Call), Return: end})
	}
	initial := history.Value("")
	if model == "cas-register" {
		initial = history.Null
	}
	var hash func(any) uint64
	if seed := maphash.MakeSeed(); model == "kv" || model == "queue" || model == "stack" { // many states share a set of operations
		hash = func(state any) uint64 { return maphash.String(seed, string(state.(history.Value))) }
	}
	return porcupine.Model{
		Partition: partitionByKey,
		Hash:      hash,
		Init:      func() any { return initial },
		Step:      func(state, input, _ any) (bool, any) { return input.(*step).apply(state) },
	}, operations, err
}

func partitionByKey(operations []porcupine.Operation) (parts [][]porcupine.Operation) {
	index := map[history.Value]int{}
	for _, operation := range operations {
		key := operation.Input.(*step).key
		if _, ok := index[key]; !ok {
			index[key], parts = len(parts), append(parts, nil)
		}
		parts[index[key]] = append(parts[index[key]], operation)
	}
	return parts
}

// apply is every model's sequential rule. A collection is its values, each followed by a semicolon.
func (s *step) apply(before any) (bool, any) {
	state := before.(history.Value)
	switch s.f {
	case "read", "get":
		return s.result == state, before
	case "write", "put":
		return true, s.to
	case "cas":
		if state != s.from {
			return s.unknown, before
		}
		return true, s.to
	case "append":
		return true, state + s.to
	case "acquire":
		return s.unknown || state == "", history.Value("held")
	case "release":
		return s.unknown || state != "", history.Value("")
	case "enqueue":
		return true, state + s.to + ";"
	case "push":
		return true, s.to + ";" + state
	case "dequeue", "pop":
		next, rest, _ := strings.Cut(string(state), ";")
		return s.unknown || s.result == cmp.Or(history.Value(next), history.Null), history.Value(rest)
	}
	members := strings.FieldsFunc(string(state), func(r rune) bool { return r == ';' })
	at, found := slices.BinarySearch(members, string(s.to))
	if s.f == "add" && !found {
		members = slices.Insert(members, at, string(s.to))
	} else if s.f == "remove" && found {
		members = slices.Delete(members, at, at+1)
	}
	return s.unknown || (s.result == "true") == (found != (s.f == "add")), history.Value(strings.Join(members, ";"))
}
