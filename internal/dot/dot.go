// Package dot reads a graph from a Graphviz DOT file.
package dot

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	syntax "gonum.org/v1/gonum/graph/formats/dot"

	"example.com/squall/internal/textfile"
)

// Limits of a file.
const (
	maxBytes  = 64 << 20
	maxEdges  = 1_000_000
	maxDepth  = 1000       // of braces
	maxTokens = 8_000_000  // with opening braces and brackets; each costs the parser over 100 bytes
	maxAttrs  = 10_000_000 // of all vertices and edges that do not just share the defaults
)

// A Graph is what a DOT file describes. Subgraphs are flattened into it, and ports are dropped.
type Graph struct {
	Name     string
	Directed bool
	Attrs    Attrs
	// Vertices are in the order of their first mention.
	Vertices []Vertex
	// Edges are in the order written. Loops and repeats are kept, except that a
	// strict graph merges repeats. An undirected edge is here once; see [Graph.ListArcs].
	Edges []Edge
}

// A Vertex has its name without quotes.
type Vertex struct {
	Name  string
	Attrs Attrs
}

// An Edge joins two indices of [Graph.Vertices].
type Edge struct {
	From, To int
	// Bidirectional says that it goes both ways: it is written "--", or has dir=both or dir=none.
	Bidirectional bool
	Attrs         Attrs
}

// Attrs holds attributes, the defaults in force included. Keys are in lower
// case, and values are without quotes. Several edges may share one map.
type Attrs map[string]string

// ListArcs returns the edges, with each that goes both ways followed by its reverse.
func (g *Graph) ListArcs() []Edge {
	arcs := make([]Edge, 0, len(g.Edges))
	for _, e := range g.Edges {
		arcs = append(arcs, e)
		if e.Bidirectional && e.From != e.To {
			arcs = append(arcs, Edge{e.To, e.From, true, e.Attrs})
		}
	}
	return arcs
}

// Names returns the names of the vertices.
func (g *Graph) Names() []string {
	names := make([]string, len(g.Vertices))
	for i, v := range g.Vertices {
		names[i] = v.Name
	}
	return names
}

// ReadFile reads the graph in a file. It has at least one vertex.
func ReadFile(path string) (*Graph, error) {
	text, err := textfile.ReadFile(path, maxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads one graph. Errors begin with the given name and, for a mistake of syntax, the line.
func Parse(name string, text []byte) (*Graph, error) {
	text = textfile.NormalizeSpaces(text) // DOT would take the others for letters
	if err := checkLimits(text); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// The last line end closes a comment on the last line.
	file, err := syntax.ParseString(string(text) + "\n")
	if err != nil {
		return nil, newSyntaxError(name, err)
	}
	if len(file.Graphs) > 1 {
		return nil, fmt.Errorf("%s: there are %d graphs; a file holds one", name, len(file.Graphs))
	}
	g, err := flattenGraph(file.Graphs[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return g, nil
}

var errTooManyEdges = fmt.Errorf("over the limit of %d edges", maxEdges)

// checkLimits comes before parsing, as the parser recurses on nested braces and on chains of edges.
func checkLimits(text []byte) error {
	switch {
	case len(text) > maxBytes:
		return fmt.Errorf("over the limit of %d MiB", maxBytes>>20)
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New("the file is empty; a graph is written as in: graph { a -- b }")
	case bytes.Count(text, []byte("->"))+bytes.Count(text, []byte("--")) > maxEdges:
		return errTooManyEdges
	}
	depth, words, inWord := 0, 0, false
	for _, c := range text {
		switch c {
		case '}':
			depth = max(depth-1, 0)
		case '{':
			depth++
			if depth > maxDepth {
				return fmt.Errorf("braces are nested over the limit of %d deep", maxDepth)
			}
		}
		isLetter := c >= utf8.RuneSelf || c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
		if isLetter && !inWord || c == '{' || c == '[' {
			words++
		}
		inWord = isLetter
	}
	// An empty name has no letter.
	if words+bytes.Count(text, []byte(`""`))+bytes.Count(text, []byte("<>")) > maxTokens {
		return fmt.Errorf("over the limit of %d words", maxTokens)
	}
	return nil
}

// syntaxErrorPattern matches the parser's errors, whose type it does not export.
var syntaxErrorPattern = regexp.MustCompile(`(?s)^(\d+):\d+: error: (.*?); got: (?:unknown/invalid token )?(.*)$`)

func newSyntaxError(name string, err error) error {
	parts := syntaxErrorPattern.FindStringSubmatch(err.Error())
	if parts == nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	line, expected, got := parts[1], parts[2], parts[3]
	hint := strings.NewReplacer("graphx", "graph", " id", " a name").Replace(expected)
	if got == "end-of-file" {
		return fmt.Errorf("%s:%s: not valid DOT: the file ends too soon; %s", name, line, hint)
	}
	return fmt.Errorf("%s:%s: not valid DOT at %.40s: %s", name, line, got, hint)
}
