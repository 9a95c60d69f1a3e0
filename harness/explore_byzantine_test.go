package harness_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

// newVoteAlgorithm has n1 and n2 each send n0 a vote of 1 or 2, and a traitor one from 1
// to 3. n0 exposes what it hears as digits: a sender, its vote, and so on.
func newVoteAlgorithm(name string, forbidden int64) harness.Algorithm {
	a := testnodes.New(name, nil)
	a.Node, a.Configure = nil, func(c harness.Config) (node.Factory, error) {
		votes, err := c.Ints("votes")
		return func(env node.Env) node.Node {
			heard := 0
			return testnodes.Funcs{
				OnStart: func() {
					env.Expose("heard", heard)
					if env.ID() > 0 {
						env.Send(0, testnodes.Ping{N: votes[env.ID()]})
					}
				},
				OnReceive: func(from node.ID, m node.Message) {
					heard = 100*heard + 10*int(from) + m.(testnodes.Ping).N
					env.Expose("heard", heard)
				},
			}
		}, err
	}
	a.Options = []harness.Option{{Name: "votes", Default: "1,1,1", PerNode: true, Explored: []string{"1", "2"}}}
	a.Layers, a.Sizes = link.FIFO(), harness.Sizes{Min: 3, Max: 3}
	a.Tolerates = nemesis.Model{
		Kinds: []nemesis.Kind{nemesis.Byzantine}, Faulty: nemesis.AtMost(1), Exempt: []node.ID{0},
		Lies: func(_ node.Message, choose func(int) int) node.Message { return testnodes.Ping{N: 1 + choose(3)} },
	}
	check := workloads.Always("needle", func(s workloads.State) error {
		if s[0].Int("heard") == forbidden {
			return errors.New("n0 heard what it must not")
		}
		return nil
	})
	check.Order = workloads.CausalOrder // it reads one node
	a.Workload.Checks = []workloads.Check{check}
	return a
}

func listVoteAlgorithms() []harness.Algorithm {
	return []harness.Algorithm{
		newVoteAlgorithm("ballot", -1),
		newVoteAlgorithm("needle", 22_13), // n2's input is 2 and comes first, and n1 lies
	}
}

func TestExploreCountsByzantineSetsInputsAndForgeries(t *testing.T) {
	const orders, lies, silence = 2, 3, 1
	given := map[string]string{"votes": "1,1,2"}
	for name, c := range map[string]struct {
		scenario  harness.Scenario
		options   harness.ExploreOptions
		schedules int
		bounds    int
	}{
		"all":         {schedules: 8*orders + 2*4*(lies*orders+silence)},
		"lockstep":    {options: harness.ExploreOptions{Lockstep: new(true)}, schedules: 8 + 2*4*(lies+silence)},
		"no traitor":  {options: harness.ExploreOptions{Traitors: new(0)}, schedules: 8 * orders, bounds: 1},
		"given votes": {scenario: harness.Scenario{Set: given}, schedules: orders + 2*(lies*orders+silence)},
		"two traitors": {
			scenario:  harness.Scenario{Set: given, Faulty: 2},
			schedules: orders + 2*(lies*orders+silence) + lies*lies*orders + 2*lies*silence + silence*silence,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.scenario.Impl, c.options.Runs = "testnode/ballot", 10_000
			e := requireVerdict(t, checkers.Pass)(testbed.Explore(t.Context(), c.scenario, c.options)).Exploration
			if e.Schedules != c.schedules || len(e.Bounds) != c.bounds {
				t.Errorf("%d schedules and the bounds %v, want %d and %d", e.Schedules, e.Bounds, c.schedules, c.bounds)
			}
		})
	}
}

func TestExploreCatchesTheFlawsOfEIG(t *testing.T) {
	for _, s := range []harness.Scenario{{Impl: "agree/eig+one-round-short"}, {Impl: "agree/eig+too-few-nodes"}, {Impl: "agree/eig", Faulty: 2}} {
		found := requireVerdict(t, checkers.Fail)(testbed.Explore(t.Context(), s, harness.ExploreOptions{Runs: 2000, Dir: t.TempDir()}))
		if found.Worst().Name != "agreement" || len(found.Faults) != max(s.Faulty, 1) {
			t.Errorf("%s: %v with %v", s.Impl, found.Worst(), found.Faults)
		}
	}
	requireVerdict(t, checkers.Pass)(testbed.Explore(t.Context(), harness.Scenario{Impl: "agree/eig"}, harness.ExploreOptions{Runs: 2000}))
}

// Each of four traitors meets eight inputs, and tells each of three nodes nothing, or one bit and then three.
func BenchmarkExploreEIG(b *testing.B) {
	const first, second = 1 + 2, 1 + 2*2*2
	const want = 16 + 4*8*(first*first*first)*(second*second*second)
	for b.Loop() {
		result, err := testbed.Explore(b.Context(), harness.Scenario{Impl: "agree/eig"}, harness.ExploreOptions{Runs: 2 * want})
		if err != nil {
			b.Fatal(err)
		}
		if e := result.Exploration; result.Verdict != checkers.Pass || e.Coverage != harness.Complete || e.Schedules != want {
			b.Fatalf("%v: %+v", result.Verdict, e)
		}
	}
}

func TestExploredForgeryIsStoredAsMoves(t *testing.T) {
	needle := harness.Scenario{Impl: "testnode/needle"}
	found := requireVerdict(t, checkers.Fail)(testbed.Explore(t.Context(), needle, harness.ExploreOptions{Runs: 10_000, Dir: t.TempDir()}))
	regression, err := harness.LoadScenario(found.Regression)
	if err != nil {
		t.Fatal(err)
	}
	if plan := regression.Plan; len(plan) != 1 || !slices.Equal(plan[0].Moves, []int{0, 2}) || !strings.HasSuffix(regression.Set["votes"], ",2") {
		t.Errorf("the regression is:\n%s", regression.YAML())
	}
	requireVerdict(t, checkers.Fail)(testbed.Run(t.Context(), regression, t.TempDir()))

	// In lockstep n1's vote comes first, so the needle is outside the scope.
	e := requireVerdict(t, checkers.Pass)(testbed.Explore(t.Context(), needle, harness.ExploreOptions{Runs: 10_000, Lockstep: new(true)})).Exploration
	if !e.Lockstep || !strings.Contains(e.Scope, "in lockstep") {
		t.Errorf("the scope is %q", e.Scope)
	}
}
