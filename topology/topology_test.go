package topology

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestShapes(t *testing.T) {
	for shape, want := range map[Shape]string{
		Complete:            "[n1 n2] [n0 n2] [n0 n1]",
		"Ring":              "[n1] [n2] [n0]",
		Line:                "[n1] [n0 n2] [n1]",
		Star:                "[n1 n2] [n0] [n0]",
		"n0-n1, 1>2 n2->n0": "[n1] [n0 n2] [n0]",
		"rink":              `unknown topology "rink"; did you mean "ring"?`,
		"n0-n3":             "outside n0 to n2",
		"n0-":               "is not a link",
		"c0-n1":             "outside n0 to n2",
	} {
		g, err := New(shape, 3)
		got := fmt.Sprint(g.Peers(0), g.Peers(1), g.Peers(2))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", shape, got, want)
		}
	}
}

func TestLargerShapes(t *testing.T) {
	for shape, want := range map[Shape]Shape{
		"Two way ring": "n0-n1 n0-n4 n1-n2 n2-n3 n3-n4",
		Ring:           "n0>n1 n1>n2 n2>n3 n3>n4 n4>n0",
		Tree:           "n0-n1 n0-n2 n1-n3 n1-n4",
		Grid:           "n0-n1 n0-n3 n1-n2 n1-n4 n3-n4",
		"0--1; 4 3>2":  "n0-n1 n2 n3>n2 n4",
	} {
		if g, err := New(shape, 5); err != nil || g.ToShape() != want {
			t.Errorf("%s: got %s (%v), want %s", shape, g.ToShape(), err, want)
		}
	}
}

func TestNamedShapesAreConnectedAndSurviveAsLinks(t *testing.T) {
	random := map[Shape]bool{}
	for _, shape := range ListShapes() {
		for n := 2; n <= 30; n++ {
			g, _ := NewWithSeed(shape, n, uint64(n))
			_, _, oneWay := g.FindOneWayLink()
			again, err := New(g.ToShape(), g.ToShape().Size())
			if g.FindDisconnectedNodes() != nil || oneWay != (shape == Ring && n > 2) || err != nil || !reflect.DeepEqual(again.peers, g.peers) {
				t.Errorf("%s on %d nodes is %s: %v", shape, n, g.ToShape(), err)
			}
			g, _ = NewWithSeed(Random, 12, uint64(n))
			random[g.ToShape()] = true
		}
	}
	if len(random) != 29 {
		t.Errorf("29 seeds gave %d random graphs", len(random))
	}
}

func TestDiameter(t *testing.T) {
	for shape, want := range map[Shape]int{Complete: 1, Ring: 8, TwoWayRing: 4, Line: 8, Star: 2, Tree: 5, Grid: 4} {
		if g, _ := New(shape, 9); g.Diameter() != want {
			t.Errorf("%s has diameter %d, want %d", shape, g.Diameter(), want)
		}
	}
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]string{
		"graph { b -- a -- c; a -- a; a -- b }": "n0-n1 n1-n2",
		"digraph { n2 -> n0 -> n1 }":            "n0>n1 n1 n2>n0",
		"digraph { 3 -> 1 -> 2 }":               "n0>n1 n1>n2 n2",
		"graph { alone }":                       "n0",
		"graph { a -- b; c }":                   `g.dot: the graph is not connected: no path joins "c" to "a"`,
	} {
		if err := os.WriteFile(filepath.Join(dir, "g.dot"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Shape("g.dot").ResolvePath(dir).Load()
		if err != nil {
			got = Shape(strings.TrimPrefix(err.Error(), dir+string(filepath.Separator)))
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzShape(f *testing.F) {
	f.Add("n0-n1 n1>n2")
	f.Fuzz(func(t *testing.T, shape string) {
		g, err := New(Shape(shape), 3)
		for _, id := range Nodes(3) {
			for _, peer := range g.Peers(id) {
				if err == nil && (peer < 0 || peer > 2 || !g.HasLink(id, peer)) {
					t.Fatalf("%v has peer %v", id, peer)
				}
			}
		}
	})
}
