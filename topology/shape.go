package topology

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"example.com/squall/internal/suggest"
)

// A Shape describes a graph: one of the constants, or a list of links such as
// "n0-n1 n1>n2", where "-" goes both ways and ">" one way. A list may also name
// a node alone. [Shape.Load] turns the path of a DOT file into such a list.
type Shape string

// The named shapes, which fit any number of nodes. All but Ring have links that go both ways.
const (
	Complete   Shape = "complete"
	Ring       Shape = "ring" // one way: each node sends to the next
	TwoWayRing Shape = "two-way-ring"
	Line       Shape = "line"
	Star       Shape = "star"   // n0 is the centre
	Tree       Shape = "tree"   // binary: the children of i are 2i+1 and 2i+2
	Grid       Shape = "grid"   // as square as can be, filled row by row
	Random     Shape = "random" // a random tree, and up to n/2 more links
)

// ListShapes returns the named shapes.
func ListShapes() []Shape { return []Shape{Complete, Ring, TwoWayRing, Line, Star, Tree, Grid, Random} }

// Normalize returns a named shape as its constant, however it was typed, and any other as it is.
func (s Shape) Normalize() Shape {
	if s == "" || slices.Contains(ListShapes(), s) {
		return s
	}
	name := Shape(strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(string(s)), "_", " ")), "-"))
	if slices.Contains(ListShapes(), name) {
		return name
	}
	return s
}

// Size returns the number of nodes that a list of links implies, or 0 for any other shape.
func (s Shape) Size() (size int) {
	if !s.isList() {
		return 0
	}
	links, _ := s.parseLinks()
	for _, l := range links {
		size = max(size, int(l.from)+1, int(l.to)+1)
	}
	return size
}

// New builds the graph of the given shape on n nodes. A random one is that of seed 0.
func New(shape Shape, n int) (Graph, error) { return NewWithSeed(shape, n, 0) }

// NewWithSeed is New with the seed of a random shape.
func NewWithSeed(shape Shape, n int, seed uint64) (Graph, error) {
	g := Graph{peers: make([][]ID, n)}
	joinEach := func(earlier func(i int) int) {
		for i := 1; i < n; i++ {
			g.addTwoWayLink(ID(i), ID(earlier(i)))
		}
	}
	switch shape.Normalize() {
	case Complete:
		g.complete = true
		for i := range g.peers {
			g.peers[i] = slices.Delete(Nodes(n), i, i+1)
		}
	case Ring:
		for i := range g.peers {
			g.addLink(ID(i), ID((i+1)%n))
		}
	case TwoWayRing:
		joinEach(func(i int) int { return i - 1 })
		g.addTwoWayLink(0, ID(n-1))
	case Line:
		joinEach(func(i int) int { return i - 1 })
	case Star:
		joinEach(func(int) int { return 0 })
	case Tree:
		joinEach(func(i int) int { return (i - 1) / 2 })
	case Grid:
		width := int(math.Ceil(math.Sqrt(float64(n))))
		joinEach(func(i int) int { return i - min(i%width, 1) })
		for i := width; i < n; i++ {
			g.addTwoWayLink(ID(i), ID(i-width))
		}
	case Random:
		const graphDice = 0x6772617068
		random := rand.New(rand.NewPCG(seed, graphDice)) //nolint:gosec // It must follow from the seed.
		joinEach(random.IntN)
		for range n / 2 {
			g.addTwoWayLink(ID(random.IntN(n)), ID(random.IntN(n)))
		}
	default:
		return g, g.addLinks(shape)
	}
	return g, nil
}

func (g Graph) addLinks(list Shape) error {
	links, err := list.parseLinks()
	for _, l := range links {
		switch {
		case min(l.from, l.to) < 0 || int(max(l.from, l.to)) >= g.Size():
			return fmt.Errorf("link %q names a node outside n0 to %v", l.text, ID(g.Size()-1))
		case !l.oneWay:
			g.addTwoWayLink(l.from, l.to)
		case l.from != l.to:
			g.addLink(l.from, l.to)
		}
	}
	return err
}

// maxLinks is above what the largest DOT file gives.
const maxLinks = 3_000_000

type link struct {
	text     string
	from, to ID
	oneWay   bool
}

func (s Shape) isList() bool { return strings.ContainsAny(string(s), "0123456789") }

func (s Shape) parseLinks() (links []link, err error) {
	if !s.isList() {
		var names []string
		for _, shape := range ListShapes() {
			names = append(names, string(shape))
		}
		return nil, suggest.NewUnknownNameError("topology", string(s), names)
	}
	for text := range strings.FieldsSeq(strings.NewReplacer(",", " ", ";", " ", "->", ">", "--", "-").Replace(string(s))) {
		l := link{text: text, oneWay: strings.Contains(text, ">")}
		left, right, isLink := strings.Cut(strings.Replace(text, ">", "-", 1), "-")
		if !isLink {
			right = left
		}
		if l.from.UnmarshalText([]byte(left)) != nil || l.to.UnmarshalText([]byte(right)) != nil {
			return nil, fmt.Errorf("%.40q is not a link; write n0-n1 for both ways or n0>n1 for one", text)
		}
		links = append(links, l)
		if len(links) > maxLinks {
			return nil, fmt.Errorf("over the limit of %d links", maxLinks)
		}
	}
	return links, nil
}
