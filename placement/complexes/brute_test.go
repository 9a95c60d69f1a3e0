package complexes

import (
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// A bruteForceSolver answers from the definitions: it tries every set of vertices and every path.
type bruteForceSolver struct {
	n     int
	out   [16]uint
	in    [16]uint
	cache map[[2]uint]bool
}

func listMembers(s uint) (list []int) {
	for ; s != 0; s &= s - 1 {
		list = append(list, bits.TrailingZeros(s))
	}
	return list
}

// walkSimplePaths calls then with what is left of free after each simple path to one of the ends, until it returns true.
func walkSimplePaths(arcs *[16]uint, at int, ends, free uint, then func(end int, free uint) bool) bool {
	return slices.ContainsFunc(listMembers(arcs[at]&ends), func(end int) bool { return then(end, free&^(1<<end)) }) ||
		slices.ContainsFunc(listMembers(arcs[at]&free), func(v int) bool { return walkSimplePaths(arcs, v, ends&^(1<<v), free&^(1<<v), then) })
}

func hasFan(arcs *[16]uint, hub, count int, ends, free uint) bool {
	return count == 0 || walkSimplePaths(arcs, hub, ends, free, func(end int, left uint) bool {
		return hasFan(arcs, hub, count-1, ends&^(free&^left)&^(2<<end-1), left)
	})
}

func (b *bruteForceSolver) canConnectPairs(pairs [][2]int, free uint) bool {
	return len(pairs) == 0 || walkSimplePaths(&b.out, pairs[0][0], 1<<pairs[0][1], free, func(_ int, left uint) bool { return b.canConnectPairs(pairs[1:], left) })
}

func (b *bruteForceSolver) isComplex(main, relays uint) bool {
	is, known := b.cache[[2]uint{main, relays}]
	if known {
		return is
	}
	var pairs [][2]int
	for _, u := range listMembers(main) {
		for _, v := range listMembers(main &^ b.out[u] &^ (1 << u)) {
			pairs = append(pairs, [2]int{u, v})
		}
	}
	k := bits.OnesCount(main)/3*2 + 1
	is = len(pairs) <= bits.OnesCount(relays) && b.canConnectPairs(pairs, relays) && !slices.ContainsFunc(listMembers(relays), func(r int) bool {
		return !hasFan(&b.out, r, k, main, relays&^(1<<r)) || !hasFan(&b.in, r, k, main, relays&^(1<<r))
	})
	b.cache[[2]uint{main, relays}] = is
	return is
}

func (b *bruteForceSolver) canLink(mains []uint, tolerance int, free uint) bool {
	for _, from := range mains {
		hears := func(v int) bool { return bits.OnesCount(b.in[v]&from) > bits.OnesCount(from)/3*2 }
		var entries uint
		for _, v := range listMembers(free) {
			if hears(v) {
				entries |= 1 << v
			}
		}
		for _, to := range mains {
			gateways := slices.DeleteFunc(listMembers(to), func(v int) bool { return !hears(v) && !hasFan(&b.in, v, 2*tolerance+1, entries, free) })
			if to != from && len(gateways) <= bits.OnesCount(to)/3*2 {
				return false
			}
		}
	}
	return true
}

func (b *bruteForceSolver) canPlace(ms []int, free uint, mains []uint, then func(mains []uint, free uint) bool) bool {
	if len(ms) == 0 {
		return then(mains, free)
	}
	for main := free; main != 0; main = (main - 1) & free {
		for relays := free &^ main; bits.OnesCount(main) == 3*ms[0]+1; relays = (relays - 1) & free &^ main {
			if b.isComplex(main, relays) && b.canPlace(ms[1:], free&^main&^relays, append(mains, main), then) {
				return true
			}
			if relays == 0 {
				break
			}
		}
	}
	return false
}

// findBestTolerances tries every list of tolerances, in falling order.
func (b *bruteForceSolver) findBestTolerances(p Problem, fixed []int) []int {
	ranges := p.Want
	if p.Between != nil {
		ranges = slices.Concat(ranges, []Range{*p.Between})
	}
	if k := len(p.Want); len(fixed) == len(ranges) {
		if sumMainCounts(fixed[:k]) <= b.n && b.canPlace(fixed[:k], 1<<b.n-1, nil, func(mains []uint, free uint) bool { return p.Between == nil || b.canLink(mains, fixed[k], free) }) {
			return fixed
		}
		return nil
	}
	for t := ranges[len(fixed)].Max; t >= ranges[len(fixed)].Min; t-- {
		if found := b.findBestTolerances(p, append(fixed, t)); found != nil {
			return found
		}
	}
	return nil
}

// SQUALL_LONG=1 makes it thirty times as many graphs.
func TestAgainstBruteForce(t *testing.T) {
	graphs := 440
	if os.Getenv("SQUALL_LONG") != "" {
		graphs *= 30
	}
	shapes := []struct {
		n       int
		want    []Range
		between *Range
	}{
		{5, []Range{{1, 1}}, nil}, {6, []Range{{1, 2}}, nil}, {7, []Range{{1, 2}}, nil}, {8, []Range{{0, 1}, {0, 2}}, nil}, {9, []Range{{1, 2}}, nil},
		{9, []Range{{1, 1}, {1, 1}}, nil}, {10, []Range{{1, 1}, {1, 1}}, nil}, {11, []Range{{1, 1}, {1, 1}}, nil},
		{8, []Range{{0, 1}, {0, 1}}, &Range{0, 2}}, {8, []Range{{0, 1}, {0, 0}, {0, 1}}, &Range{1, 1}}, {10, []Range{{1, 1}, {1, 1}}, &Range{0, 1}},
	}
	seen := map[string]int{}
	for seed := range graphs {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		shape, density := shapes[seed%len(shapes)], 0.45+0.5*random.Float64()
		arcs := generateArcs(random, shape.n, func(u, v int) float64 {
			switch {
			case shape.n < 11:
				return density
			case max(u, v) >= 8: // the two groups of four contend for these
				return 0.75
			case u/4 == v/4:
				return 0.9
			default:
				return 0.1
			}
		})
		b := &bruteForceSolver{n: shape.n, cache: map[[2]uint]bool{}}
		for _, arc := range arcs {
			b.out[arc[0]] |= 1 << arc[1]
			b.in[arc[1]] |= 1 << arc[0]
		}
		p := Problem{Graph: buildGraph(t, shape.n, arcs), Want: shape.want, Between: shape.between}
		want := b.findBestTolerances(p, nil)
		methods := []Method{Search}
		if shape.n <= 8 {
			methods = append(methods, Algebra)
		}
		for _, method := range methods {
			result, got := mustSolve(t, p, Options{Method: method})
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d by %s: %v, want %v", seed, method, got, want)
			}
			if got == nil {
				seen["none"]++
				continue
			}
			seen["relays"] += len(result.Placement.Complexes[0].Relays)
			if medium := result.Placement.Medium; medium != nil {
				seen["carriers"] += len(medium.Carriers)
			}
			layout, _ := ParseLayout(BuildMaximalLayout(p, result.Placement).String())
			if again, err := RealizeLayout(p, layout, 1e6); err != nil || !slices.Equal(again.listTolerances(), got) {
				t.Fatalf("seed %d: the layout %v does not give %v again: %v", seed, layout, got, err)
			}
		}
	}
	if min(seen["none"], seen["relays"], seen["carriers"]) < 50 {
		t.Errorf("the graphs are too much alike: %v", seen)
	}
}

func TestFansAgainstBruteForce(t *testing.T) {
	for seed := range uint64(3000) {
		const n, ends = 11, 0b11110
		g := newGraph(generateGraph(t, seed, n, 0.25))
		var arcs [16]uint
		for v := range n {
			arcs[v] = uint(g.out[v][0])
		}
		f := g.fan.reset(g.out, 0, vertexSet{ends})
		f.growTo(n, g.vertices.difference(f.ends))
		if free := uint(1<<n - 1<<5); !hasFan(&arcs, 0, f.pathCount, ends, free) || hasFan(&arcs, 0, f.pathCount+1, ends, free) || len(f.listOutwardPaths()) != f.pathCount {
			t.Fatalf("seed %d: a fan of %d", seed, f.pathCount)
		}
	}
}
