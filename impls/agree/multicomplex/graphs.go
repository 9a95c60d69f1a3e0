package multicomplex

import (
	"fmt"
	"strings"

	"example.com/squall/node"
	"example.com/squall/topology"
)

// graphBuilder builds the default graphs, which have few more arcs than the conditions ask for.
type graphBuilder struct{ strings.Builder }

func (l *graphBuilder) addArc(from, to node.ID) { fmt.Fprintf(l, "%v>%v ", from, to) }

// addComplex makes the first 3m+1 nodes main, and the rest relays. Each of the first
// relays stands in for the arc from one main vertex to the next. Every second one hears one main vertex only through the relay before it.
func (l *graphBuilder) addComplex(m int, nodes []node.ID) {
	main, relays := nodes[:3*m+1], nodes[3*m+1:]
	for i, from := range main {
		for j, to := range main {
			if i != j && (i >= len(relays) || j != (i+1)%len(main)) {
				l.addArc(from, to)
			}
		}
	}
	for i, relay := range relays {
		for k := range 2*m + 1 {
			from := main[(i+k*(len(main)-1))%len(main)]
			if i%2 == 1 && k == 1 {
				from = relays[i-1]
			}
			l.addArc(from, relay)
			l.addArc(relay, main[(i+1+k)%len(main)])
		}
	}
}

func (l *graphBuilder) addAllArcs(from, to []node.ID) {
	for _, a := range from {
		for _, b := range to {
			l.addArc(a, b)
		}
	}
}

// buildOneComplexGraph has tolerance 1, and from eight nodes 2.
func buildOneComplexGraph(n int) topology.Shape {
	var l graphBuilder
	l.addComplex(1+min(n/8, 1), topology.Nodes(n))
	return topology.Shape(l.String())
}

// buildTwoComplexGraph have tolerance 1. The second reaches the first by arcs. So does
// the first the second, but from eleven nodes it goes through three carriers.
func buildTwoComplexGraph(n int) topology.Shape {
	var l graphBuilder
	nodes, carriers := topology.Nodes(n), []node.ID(nil)
	if n >= 11 {
		nodes, carriers = nodes[:n-3], nodes[n-3:]
	}
	a, b := nodes[:len(nodes)/2], nodes[len(nodes)/2:]
	l.addComplex(1, a)
	l.addComplex(1, b)
	l.addAllArcs(b[1:4], a[1:4])
	l.addAllArcs(a[:3], carriers)
	if carriers == nil {
		carriers = a[:3]
	}
	l.addAllArcs(carriers, b[:3])
	return topology.Shape(l.String())
}
