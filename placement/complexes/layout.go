package complexes

import (
	"context"
	"fmt"
	"strings"
)

// A Layout names the vertices of each complex, and leaves the paths to be found again.
// It is written "n0 n1 n2 n3 + n4 / n5 n6 n7 n8": main vertices, any relays after a plus, and a slash between complexes.
type Layout []ComplexLayout

// A ComplexLayout is one complex of a layout.
type ComplexLayout struct{ Main, Relays []ID }

// ParseLayout reads what [Layout.String] writes.
func ParseLayout(text string) (layout Layout, err error) {
	ids := func(list string) (ids []ID) {
		for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
			var id ID
			if wrong := id.UnmarshalText([]byte(word)); wrong != nil {
				err = wrong
			}
			ids = append(ids, id)
		}
		return ids
	}
	for part := range strings.SplitSeq(text, "/") {
		main, relays, _ := strings.Cut(part, "+")
		layout = append(layout, ComplexLayout{ids(main), ids(relays)})
	}
	return layout, err
}

func (l Layout) String() string {
	words := func(ids []ID) string { return strings.Trim(fmt.Sprint(ids), "[]") }
	parts := make([]string, len(l))
	for i, o := range l {
		parts[i] = words(o.Main)
		if len(o.Relays) > 0 {
			parts[i] += " + " + words(o.Relays)
		}
	}
	return strings.Join(parts, " / ")
}

// BuildMaximalLayout returns the layout of a placement in which every unused vertex that can be a relay has become one.
func BuildMaximalLayout(p Problem, placement *Placement) (layout Layout) {
	s := newSearch(context.Background(), newGraph(p.Graph), Search)
	unused := s.vertices
	for _, c := range placement.Complexes {
		unused = unused.difference(newVertexSet(c.Members()...))
	}
	if placement.Medium != nil {
		unused = unused.difference(newVertexSet(placement.Medium.Carriers...))
	}
	for _, c := range placement.Complexes {
		relays := s.findUsableRelays(frame{c.M, newVertexSet(c.Main...)}, unused.union(newVertexSet(c.RelayIDs()...)))
		layout, unused = append(layout, ComplexLayout{c.Main, relays.toSlice()}), unused.difference(relays)
	}
	return layout
}

// RealizeLayout finds the paths of a layout within that many steps, and validates them. Links get the greatest tolerance that they can.
func RealizeLayout(p Problem, layout Layout, steps int) (*Placement, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	s := &solver{search: newSearch(context.Background(), newGraph(p.Graph), Search), Problem: &p}
	s.extendStepLimit(steps)
	placement, free := &Placement{}, s.vertices
	var frames []frame
	for i, o := range layout {
		for _, list := range [][]ID{o.Main, o.Relays} {
			for _, v := range list {
				if !(validator{&p}).hasVertex(v) || !free.has(v) {
					return nil, fmt.Errorf("%v is not in the graph, or is placed twice", v)
				}
				free.remove(v)
			}
		}
		if len(o.Main)%3 != 1 {
			return nil, fmt.Errorf("complex %d has %d main vertices, and must have 3m+1", i+1, len(o.Main))
		}
		f, relays := frame{len(o.Main) / 3, newVertexSet(o.Main...)}, newVertexSet(o.Relays...)
		if unfit := relays.difference(s.findUsableRelays(f, relays)); !unfit.isEmpty() {
			return nil, fmt.Errorf("complex %d: C2 or C3 fails for %s", i+1, formatList(unfit.toSlice(), maxListedItems, p.VertexName))
		}
		_, missing := s.classifyPairs(f.main)
		detours, ok := s.routePairs(f, missing, relays)
		if !ok {
			return nil, fmt.Errorf("complex %d: no disjoint paths were found in place of %s (C1)", i+1, s.formatArcs(missing))
		}
		frames, placement.Complexes = append(frames, f), append(placement.Complexes, s.buildWitness(f, relayStructure{relays, detours}))
	}
	if p.Between != nil {
		ok := false
		for b := p.Between.Max; !ok && b >= p.Between.Min; b = min(b-1, free.size()) {
			placement.Medium, ok = s.findMedium(frames, b, free)
		}
	}
	return placement, Validate(p, placement)
}
