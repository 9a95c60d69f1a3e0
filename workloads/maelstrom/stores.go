package maelstrom

import (
	"math/rand/v2"
	"slices"

	"example.com/squall/history"
)

// A store is a key-value service.
type store interface {
	apply(caller string, r request, random *rand.Rand) response
}

// A linearStore is lin-kv.
type linearStore map[history.Value]history.Value

func (s linearStore) apply(_ string, r request, _ *rand.Rand) response {
	answer, held := r.applyTo(s[r.key])
	if held != "" {
		s[r.key] = held
	}
	return answer
}

// What seq-kv may do to a caller: how many states back it answers from, and how many times in a row.
const maxStaleVersions, maxConsecutiveStaleAnswers = 31, 8

// A sequentialStore is seq-kv. A request that changes nothing may be answered
// from an old state, but from none older than its caller has seen.
type sequentialStore struct {
	newest  linearStore
	version int      // how many changes there have been
	undo    []change // the last few of them
	callers map[string]session
}

type change struct {
	key    history.Value
	before history.Value
}

type session struct{ version, staleCount int }

func newSequentialStore() *sequentialStore {
	return &sequentialStore{newest: linearStore{}, callers: map[string]session{}}
}

func (s *sequentialStore) apply(caller string, r request, random *rand.Rand) response {
	last := s.callers[caller]
	if lag := random.IntN(min(s.version-last.version, len(s.undo)) + 1); lag > 0 && last.staleCount < maxConsecutiveStaleAnswers {
		held := s.getValueBefore(r.key, s.undo[len(s.undo)-lag:])
		if answer, after := r.applyTo(held); after == held {
			s.callers[caller] = session{s.version - lag, last.staleCount + 1}
			return answer
		}
	}
	before := s.newest[r.key]
	answer := s.newest.apply(caller, r, random)
	if s.newest[r.key] != before {
		s.version++
		s.undo = append(s.undo[max(0, len(s.undo)+1-maxStaleVersions):], change{r.key, before})
	}
	s.callers[caller] = session{version: s.version}
	return answer
}

func (s *sequentialStore) getValueBefore(key history.Value, changes []change) history.Value {
	if i := slices.IndexFunc(changes, func(c change) bool { return c.key == key }); i >= 0 {
		return changes[i].before
	}
	return s.newest[key]
}

// A replicatedStore is lww-kv. A request goes to any replica. Each request
// for a key also brings one more replica, in turn, up to date with its last write.
type replicatedStore struct{ keys map[history.Value]*replicas }

type replicas struct {
	values       [5]history.Value
	lastWrite    history.Value
	requestCount int
}

func (s *replicatedStore) apply(_ string, r request, random *rand.Rand) response {
	if s.keys[r.key] == nil {
		s.keys[r.key] = &replicas{}
	}
	key := s.keys[r.key]
	key.requestCount++
	key.values[key.requestCount%len(key.values)] = key.lastWrite
	replica := &key.values[random.IntN(len(key.values))]
	answer, after := r.applyTo(*replica)
	if answer.Type == "write_ok" || answer.Type == "cas_ok" {
		*replica, key.lastWrite = after, after
	}
	return answer
}
