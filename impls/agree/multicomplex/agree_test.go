package multicomplex_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls/agree/eig"
	"example.com/squall/impls/agree/multicomplex"
	"example.com/squall/nemesis"
	"example.com/squall/placement/complexes"
	"example.com/squall/topology"
)

var testbed = &harness.Testbed{Algorithms: []harness.Algorithm{eig.Algorithm(), multicomplex.Single(), multicomplex.Algorithm()}}

func TestMain(m *testing.M) {
	testbed.Serve()
	m.Run()
}

const twoSitesPath = "../../../examples/graphs/two-sites.dot"

func requireHuntVerdict(t *testing.T, s harness.Scenario, runs int, want checkers.Verdict) *harness.Result {
	t.Helper()
	result, err := testbed.Hunt(t.Context(), s, harness.HuntOptions{Runs: runs, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict != want {
		t.Fatalf("%s: %v, want %v: %v\n%s", s.YAML(), result.Verdict, want, result.Checks, strings.Join(result.Story, "\n"))
	}
	return result
}

func TestToleratesExactlyMByzantineNodes(t *testing.T) {
	for _, c := range []struct {
		impl     string
		nodes, m int
	}{
		{"agree/eig", 4, 1}, {"agree/eig", 7, 2}, {"agree/complex", 6, 1}, {"agree/complex", 9, 2}, {"agree/multi-complex", 13, 1},
	} {
		s := harness.Scenario{Impl: c.impl, Nodes: c.nodes}
		requireHuntVerdict(t, s, 200, checkers.Pass)
		s.Faulty = c.m + 1
		found := requireHuntVerdict(t, s, 2000, checkers.Fail)
		if found.Worst().Name != "agreement" || !strings.Contains(found.OutsideModel, "claims to survive") {
			t.Errorf("%s on %d nodes fails %s, outside the model: %q", c.impl, c.nodes, found.Worst().Name, found.OutsideModel)
		}
	}
}

func runWithByzantineNodes(t *testing.T, s harness.Scenario, mode nemesis.Mode, traitors ...topology.ID) *harness.Result {
	t.Helper()
	s.Plan = nemesis.Plan{{Kind: nemesis.Byzantine, Mode: mode, Nodes: traitors}}
	result, err := testbed.Run(t.Context(), s, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// The condition between complexes, where it is met with nothing to spare.
func TestEveryByzantineSetInTwoSites(t *testing.T) {
	s := harness.Scenario{Impl: "agree/multi-complex", Topology: twoSitesPath, Set: map[string]string{"values": "3,4,5,6,7,8,9,10,11,12,13,14"}}
	const west, east, all = 5, 9, 12 // where each group ends
	for a := range topology.ID(west) {
		for b := topology.ID(west); b < east; b++ {
			for carrier := topology.ID(east); carrier < all; carrier++ {
				if r := runWithByzantineNodes(t, s, "collude", a, b, carrier); r.Verdict != checkers.Pass || r.OutsideModel != "" {
					t.Errorf("%v, %v and %v: %v %s", a, b, carrier, r.Checks, r.OutsideModel)
				}
			}
		}
	}
	if r := runWithByzantineNodes(t, s, "collude", east, east+1); r.Verdict != checkers.Fail || !strings.Contains(r.OutsideModel, "of the links") {
		t.Errorf("two carriers: %v %s", r.Checks, r.OutsideModel)
	}
}

func TestRandomGraphs(t *testing.T) {
	longest, carriers := 0, 0
	for seed, c := range []struct {
		n       int
		density float64
		want    []complexes.Range
	}{
		{12, 0.4, []complexes.Range{{Min: 1, Max: 1}}}, {30, 0.17, []complexes.Range{{Min: 1, Max: 1}}}, {18, 0.55, []complexes.Range{{Min: 2, Max: 2}}},
		{26, 0.45, []complexes.Range{{Min: 1, Max: 1}, {Min: 1, Max: 1}}}, {26, 0.6, []complexes.Range{{Min: 0, Max: 0}, {Min: 2, Max: 2}, {Min: 1, Max: 1}}},
	} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		p := complexes.Problem{Want: c.want}
		s := harness.Scenario{Impl: "agree/complex", Set: map[string]string{"want": strings.Trim(fmt.Sprint(c.want), "[]")}}
		if len(c.want) > 1 {
			s.Impl, s.Set["between"], p.Between = "agree/multi-complex", "1", &complexes.Range{Min: 1, Max: 1}
		}
		var found complexes.Result
		for found.Placement == nil {
			s.Topology = ""
			for arc := range c.n * c.n {
				if random.Float64() < c.density {
					s.Topology += topology.Shape(fmt.Sprintf("n%d>n%d ", arc/c.n, arc%c.n))
				}
			}
			p.Graph, _ = topology.New(s.Topology, c.n)
			found, _ = complexes.Solve(t.Context(), p, complexes.Options{Steps: 100_000})
		}
		s.Set["layout"] = complexes.BuildMaximalLayout(p, found.Placement).String()
		requireHuntVerdict(t, s, 60, checkers.Pass)
		for _, relay := range found.Placement.Complexes[0].Relays {
			for _, path := range slices.Concat(relay.In, relay.Out) {
				longest = max(longest, len(path)-1)
			}
		}
		if p.Between != nil {
			carriers += len(found.Placement.Medium.Carriers)
		}
	}
	if longest < 3 || carriers == 0 {
		t.Errorf("the graphs are too easy: paths of %d links, and %d carriers", longest, carriers)
	}
}

func TestEverySizeHasADefaultGraph(t *testing.T) {
	for _, a := range testbed.Algorithms[1:] {
		for n := a.Sizes.Min; n <= 64; n += 1 + n/16*4 {
			if err := testbed.Validate(harness.Scenario{Impl: a.Name, Nodes: n}); err != nil {
				t.Errorf("%s on %d nodes: %v", a.Name, n, err)
			}
		}
	}
}

func TestEIGTakesEverySizeWhoseTreesFit(t *testing.T) {
	for n := 4; n <= 40; n++ {
		err := testbed.Validate(harness.Scenario{Impl: "agree/eig", Nodes: n})
		if fits := eig.EstimateTreeBytes(n, (n-1)/3+1, n) <= eig.MaxBytes; fits != (err == nil) {
			t.Errorf("%d nodes: %v", n, err)
		}
	}
}
