package harness

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"

	"example.com/squall/cluster"
	"example.com/squall/nemesis"
)

// extractFeatures returns hashes of the transitions between abstract states that a run
// made. A state is the multiset of the nodes' boolean variables, and of whether
// each integer variable is the greatest in the cluster.
func extractFeatures(record *cluster.Record, nodes int) []uint64 {
	states := make([]map[string]uint64, nodes)
	greatest := map[string]int64{}
	values := make([]map[string]int64, nodes)
	seen := map[uint64]bool{}
	var previous uint64
	for e := range record.Trace.IterateChanges(nil) {
		if states[e.Node] == nil {
			states[e.Node], values[e.Node] = map[string]uint64{}, map[string]int64{}
		}
		for _, v := range e.Vars {
			switch value := v.Value.(type) {
			case bool:
				delete(states[e.Node], v.Name)
				if value {
					states[e.Node][v.Name] = xxhash.Sum64String(v.Name)
				}
			case int64:
				values[e.Node][v.Name], greatest[v.Name] = value, max(greatest[v.Name], value)
			}
		}
		var state uint64
		for i := range states {
			var own uint64
			for _, hash := range states[i] {
				own += hash
			}
			for name, value := range values[i] {
				own += uint64(min(greatest[name]-value, 2)) * xxhash.Sum64String(name)
			}
			dice := nemesis.NewKeyedRand(own)
			state += dice.Uint64()
		}
		seen[state^previous<<1], previous = true, state
	}
	return slices.Collect(maps.Keys(seen))
}

const (
	maxCorpus   = 512
	maxFeatures = 1 << 18
)

// A coverageGuide keeps the runs that reached something new, for later runs to vary.
type coverageGuide struct {
	seen   map[uint64]bool
	corpus []Scenario
	added  int
}

func (g *coverageGuide) addIfNovel(s *Scenario, features []uint64) {
	if len(g.seen) > maxFeatures || g.seen == nil {
		g.seen = map[uint64]bool{}
	}
	before := len(g.seen)
	for _, f := range features {
		g.seen[f] = true
	}
	if len(g.seen) == before {
		return
	}
	if len(g.corpus) < maxCorpus {
		g.corpus = append(g.corpus, *s)
	} else {
		g.corpus[g.added%maxCorpus] = *s
	}
	g.added++
}

func (g *coverageGuide) pickScenario(random *rand.Rand) (Scenario, bool) {
	if len(g.corpus) == 0 {
		return Scenario{}, false
	}
	return g.corpus[random.IntN(len(g.corpus))], true
}
