package harness

import "testing"

func TestSizesWithGaps(t *testing.T) {
	trees, powers := Sizes{Min: 3, Only: FullTrees}, Sizes{Min: 2, Only: PowersOfTwo}
	for i, c := range [][2]int{
		{FindNearestSize(1, trees), 3}, {FindNearestSize(5, trees), 7}, {FindNearestSize(9, trees), 7}, {FindNearestSize(9, trees, Sizes{Min: 8}), 15},
		{FindNearestSize(20, Sizes{Max: 13}), 13}, {FindNearestSize(4, trees, powers), 0},
		{trees.findNextSmaller(15), 7}, {trees.findNextSmaller(3), 0}, {powers.Usual(), 4},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %d, want %d", i, c[0], c[1])
		}
	}
	for got, want := range map[string]string{
		trees.Describe(100):               "2^k - 1 nodes (3, 7, 15, 31 or 63)",
		Sizes{Min: 4}.Describe(100):       "from 4 to 100 nodes",
		Sizes{Min: 3, Max: 3}.Describe(0): "exactly 3 nodes",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
