package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Sizes are the numbers of nodes that an algorithm takes. A zero field means
// a default of 3, a least size of 1, no greatest size, or every size between.
type Sizes struct {
	Default, Min, Max int
	Only              *Series
	// WhyMin is told to a user who asks for fewer, and WhyMax to one who asks for more.
	WhyMin, WhyMax string
}

// A Series is an endless set of sizes with gaps.
type Series struct {
	Text string // as in "3f+1"
	Has  func(n int) bool
}

// The sizes of a tournament, and of a full binary tree.
var (
	PowersOfTwo = &Series{"2^k", func(n int) bool { return n&(n-1) == 0 }}
	FullTrees   = &Series{"2^k - 1", func(n int) bool { return n&(n+1) == 0 }}
)

// contains reports whether n is one of the sizes.
func (s Sizes) contains(n int) bool {
	return n >= max(s.Min, 1) && n <= cmp.Or(s.Max, n) && (s.Only == nil || s.Only.Has(n))
}

// Usual returns the size of a run that names none.
func (s Sizes) Usual() int { return cmp.Or(s.Default, FindNearestSize(defaultNodes, s)) }

// FindNearestSize returns the size nearest to n that fits all, the greater of two, or 0 if there is none.
func FindNearestSize(n int, all ...Sizes) int {
	for gap := range max(n, maxSimNodes) {
		for _, size := range []int{n + gap, n - gap} {
			if !slices.ContainsFunc(all, func(s Sizes) bool { return !s.contains(size) }) {
				return size
			}
		}
	}
	return 0
}

// findNextSmaller returns the greatest size that is less than n, or 0.
func (s Sizes) findNextSmaller(n int) int {
	for n--; n > 0 && !s.contains(n); n-- {
	}
	return max(n, 0)
}

// Describe words the sizes, as in "from 4 to 13 nodes". A limit of 0 is the simulator's.
func (s Sizes) Describe(limit int) string {
	limit = cmp.Or(limit, maxSimNodes)
	var sizes []string
	for n := 1; n <= limit; n++ {
		if s.contains(n) {
			sizes = append(sizes, strconv.Itoa(n))
		}
	}
	const shown = 12
	switch last := len(sizes) - 1; {
	case last < 0:
		return fmt.Sprintf("more than the limit of %d nodes", limit)
	case last == 0:
		return "exactly " + sizes[0] + " nodes"
	case s.Only == nil:
		return fmt.Sprintf("from %s to %s nodes", sizes[0], sizes[last])
	case last >= shown:
		return fmt.Sprintf("%s nodes (%s and so on to %s)", s.Only.Text, strings.Join(sizes[:4], ", "), sizes[last])
	default:
		return fmt.Sprintf("%s nodes (%s or %s)", s.Only.Text, strings.Join(sizes[:last], ", "), sizes[last])
	}
}
