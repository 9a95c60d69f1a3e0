package dot

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/squall/internal/textfile"
)

func describeGraph(text string) string {
	plain, _ := textfile.ReadAll(strings.NewReader(text), maxBytes)
	g, err := Parse("g.dot", plain)
	if err != nil {
		return err.Error()
	}
	show := func(a Attrs) string {
		return strings.TrimPrefix(strings.TrimSuffix(fmt.Sprint(map[string]string(a)), "map[]"), "map")
	}
	var words []string
	for _, v := range g.Vertices {
		words = append(words, v.Name+show(v.Attrs))
	}
	for _, e := range g.ListArcs() {
		words = append(words, fmt.Sprintf("%d>%d%s", e.From, e.To, show(e.Attrs)))
	}
	return strings.Join(words, " ") + show(g.Attrs)
}

func TestRead(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("graph { a -- b }")
	for text, want := range map[string]string{
		`digraph { b -> a -> "c d"; "b" -> b }`:                         "b a c d 0>1 1>2 0>0",
		`graph { a -- b [Weight="2"] }`:                                 "a b 0>1[weight:2] 1>0[weight:2]",
		`digraph { a -> b [dir=both] }`:                                 "a b 0>1[dir:both] 1>0[dir:both]",
		`digraph { a:p -> {b c b} -> d }`:                               "a b c d 0>1 0>2 1>3 2>3",
		`digraph { a; node [w=1]; b; { node [w=2]; c }; d; b [x=3] }`:   "a b[w:1 x:3] c[w:2] d[w:1]",
		`digraph { k=1; edge [w=1]; subgraph s { k=2; a -> b [v=2] } }`: "a b 0>1[v:2 w:1][k:1]",
		`strict graph { a -- b; b -- a [w=2] }`:                         "a b 0>1[w:2] 1>0[w:2]",
		`digraph { "say \"hi\"" -> <b> }`:                               `say "hi" b 0>1`,
		"/* one */ digraph { a /* two */ -> b /** three **/ } // end":   "a b 0>1",
		"\ufeffGRAPH {\r\n\r\n a\u00a0-- b # one\r\n}\r\n":              "a b 0>1 1>0",
		"graph { // one\r a -- b\r}":                                    "a b 0>1 1>0",
		utf16:                                                           "a b 0>1 1>0",
		" \n":                                                           "g.dot: the file is empty; a graph is written as in: graph { a -- b }",
		"graph {}":                                                      "g.dot: the graph has no vertex",
		"graph {a} graph {b}":                                           "g.dot: there are 2 graphs; a file holds one",
		"a -- b":                                                        `g.dot:1: not valid DOT at "a": expected one of strict, graph or digraph`,
		"graph {\r\na -- b\r\nb -- ;\r\n}":                              `g.dot:3: not valid DOT at ";": expected one of "{", subgraph or a name`,
		"graph " + strings.Repeat("{", 2000):                            "g.dot: braces are nested over the limit of 1000 deep",
		"graph { a" + strings.Repeat("--a", maxEdges+1) + "}":           "g.dot: over the limit of 1000000 edges",
		fmt.Sprintf("graph { {%[1]s} -- {%[1]s} }", generateVertexNames(1_001)): "g.dot: over the limit of 1000000 edges",
	} {
		if got := describeGraph(text); got != want {
			t.Errorf("%.60q:\n got %.200s\nwant %s", text, got, want)
		}
	}
}

func generateVertexNames(n int) (names string) {
	for i := range n {
		names += fmt.Sprint(" v", i)
	}
	return names
}

func FuzzRead(f *testing.F) {
	f.Add(`strict digraph g { node [w=1]; a:p -> {b "c"} -> <d> [dir=both] }`)
	f.Fuzz(func(t *testing.T, text string) {
		g, err := Parse("g.dot", []byte(text))
		if err != nil {
			return
		}
		for _, e := range g.ListArcs() {
			if max(e.From, e.To) >= len(g.Vertices) {
				t.Fatalf("edge %v leaves the %d vertices", e, len(g.Vertices))
			}
		}
	})
}

func TestSubgraphsWithOneNameAreMerged(t *testing.T) {
	for text, expected := range map[string]string{
		`digraph { subgraph s { a; b }; subgraph s {} -> c }`:                "a b c 0>2 1>2",
		`digraph { subgraph "s" { a; { b } }; c -> subgraph s { d } }`:       "a b c d 2>0 2>1 2>3",
		`digraph { subgraph s { node [w=1] }; a; subgraph s { b }; { c } }`:  "a b[w:1] c",
		`digraph { subgraph s { a }; subgraph t {} -> b; subgraph {} -> b }`: "a b",
		`digraph { subgraph s { a }; subgraph t { subgraph s {} } -> b }`:    "a b 0>1",
	} {
		if actual := describeGraph(text); actual != expected {
			t.Errorf("%s: got %s, expected %s", text, actual, expected)
		}
	}
}

func TestAmbiguousDirectionIsRefused(t *testing.T) {
	for _, text := range []string{`digraph { a -> b [dir=back] }`, `graph { edge [dir=forward]; a -- b }`} {
		if actual := describeGraph(text); !strings.Contains(actual, "direction is ambiguous") {
			t.Errorf("%s: got %s", text, actual)
		}
	}
}
