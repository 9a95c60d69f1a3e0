package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/harness/compare"
)

// A MergedResult is the parts of a campaign, joined. It has one of Hunt, Suite and Bench.
type MergedResult struct {
	Hunt  *harness.Result
	Suite []harness.Entry
	Bench []*compare.Comparison
	// Complete passes if no shard is missing, and otherwise names those that are.
	Complete checkers.Result
	Warnings []string
}

// Merge joins parts. It refuses those of different campaigns, and two of one shard.
func Merge(parts []*ShardResult) (*MergedResult, error) {
	if len(parts) == 0 {
		return nil, errors.New("no shard was found: a hunt or a suite that has --shard leaves a " + shardFile + " in its folder when it ends")
	}
	first, w := parts[0], new(MergedResult)
	shards := make([]*ShardResult, first.Shard.Count)
	for _, p := range parts {
		if err := first.checkSameCampaign(p); err != nil {
			return nil, err
		}
		if other := shards[p.Shard.Index]; other != nil && !isSameDirectory(other.Dir, p.Dir) {
			return nil, fmt.Errorf("%s and %s are both shard %v; leave one out", other.Dir, p.Dir, p.Shard)
		}
		shards[p.Shard.Index] = p
		if p.Build != first.Build && len(w.Warnings) == 0 {
			w.Warnings = append(w.Warnings, fmt.Sprintf("%s and %s were made by different builds", first.Dir, p.Dir))
		}
	}
	w.Complete = checkAllShardsPresent(shards)
	for i, e := range first.Suite {
		e.Result = nil
		if shards[i%len(shards)] != nil {
			e = shards[i%len(shards)].Suite[i]
		}
		w.Suite = append(w.Suite, e)
	}
	for i, e := range first.Bench {
		const notRun = "It was not run."
		c := &compare.Comparison{Name: e.Name, Verdict: checkers.Unknown, Conclusion: notRun, Warnings: []string{notRun}}
		if p := shards[i%len(shards)]; p != nil {
			c = cmp.Or(p.Bench[i].Comparison, c)
		}
		w.Bench = append(w.Bench, c)
	}
	if first.Hunt != nil {
		w.Hunt = mergeHunts(slices.DeleteFunc(shards, func(p *ShardResult) bool { return p == nil }), w.Complete)
	}
	return w, nil
}

func (p *ShardResult) checkSameCampaign(other *ShardResult) error {
	switch {
	case p.describeKind() != other.describeKind() || p.Shard.Count != other.Shard.Count:
		return fmt.Errorf("%s is shard %v of %s, and %s is shard %v of %s", p.Dir, p.Shard, p.describeKind(), other.Dir, other.Shard, other.describeKind())
	case p.Campaign != other.Campaign || len(p.Suite) != len(other.Suite) || len(p.Bench) != len(other.Bench):
		return fmt.Errorf("%s and %s are not of one campaign: their seeds, flags or scenarios differ", p.Dir, other.Dir)
	default:
		return nil
	}
}

func isSameDirectory(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func checkAllShardsPresent(shards []*ShardResult) checkers.Result {
	const name = "shards"
	var gaps []string
	missing := 0
	for i := 0; i < len(shards); i++ {
		start := i
		for i < len(shards) && shards[i] == nil {
			i++
		}
		missing += i - start
		if i-start == 1 {
			gaps = append(gaps, fmt.Sprint(start))
		} else if i > start {
			gaps = append(gaps, fmt.Sprintf("%d-%d", start, i-1))
		}
	}
	switch missing {
	case 0:
		return checkers.Passed(name)
	case 1:
		return checkers.Undecided(name, "shard %s/%d is missing", gaps[0], len(shards))
	default:
		return checkers.Undecided(name, "shards %s of %d are missing", strings.Join(gaps, ","), len(shards))
	}
}

// mergeHunts returns the shortest failure if there is one, with the runs and the failures of all the shards.
func mergeHunts(parts []*ShardResult, complete checkers.Result) *harness.Result {
	slices.SortStableFunc(parts, func(a, b *ShardResult) int {
		return cmp.Or(cmp.Compare(b.Hunt.Verdict, a.Hunt.Verdict), cmp.Compare(computeCounterexampleSize(a.Hunt), computeCounterexampleSize(b.Hunt)))
	})
	merged := *parts[0].Hunt
	merged.Runs, merged.Conclusive, merged.Checks = 0, 0, slices.Clone(merged.Checks)
	groups := map[failureKey]int{}
	for _, p := range parts {
		merged.Runs, merged.Conclusive = merged.Runs+p.Hunt.Runs, merged.Conclusive+p.Hunt.Conclusive
		if merged.Verdict != checkers.Fail {
			merged.Checks = mergeChecks(merged.Checks, p.Hunt.Checks)
		} else if worst := p.Hunt.Worst(); worst.Verdict == checkers.Fail {
			if _, seen := groups[signature(worst)]; !seen {
				groups[signature(worst)] = len(merged.Failures)
				merged.Failures = append(merged.Failures, harness.Failure{Check: worst.Name, Explanation: worst.Explanation})
			}
			group := &merged.Failures[groups[signature(worst)]]
			group.Shards, group.Dirs = append(group.Shards, p.Shard.Index), append(group.Dirs, p.Hunt.Dir)
		}
	}
	merged.Checks = append(merged.Checks, complete)
	merged.Verdict = merged.Worst().Verdict
	return &merged
}

// computeCounterexampleSize orders failures by how much there is to read. One that was not shrunk comes last.
func computeCounterexampleSize(r *harness.Result) int {
	if len(r.Story) == 0 {
		return 1<<30 + r.Messages
	}
	return len(r.Story) + len(r.Faults) + r.Ops.Total()
}

// mergeChecks passes a check that passed in some run, as one hunt does. Only coverage must hold for every shard.
func mergeChecks(merged, part []checkers.Result) []checkers.Result {
	for _, check := range part {
		i := slices.IndexFunc(merged, func(c checkers.Result) bool { return c.Name == check.Name })
		if i < 0 {
			merged = append(merged, check)
		} else if (check.Verdict == checkers.Pass) != (check.Name == harness.CoverageCheck) {
			merged[i] = check
		}
	}
	return merged
}

// A failureKey is equal for the failures of one group.
type failureKey struct{ check, kind string }

func signature(failure checkers.Result) failureKey {
	key := failureKey{check: failure.Name}
	if failure.Witness != nil {
		key.kind = failure.Witness.Kind
	}
	return key
}
