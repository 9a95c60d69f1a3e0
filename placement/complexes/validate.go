package complexes

import (
	"errors"
	"fmt"
	"slices"
)

// Validate checks a placement against the conditions, path by path. It searches
// for nothing and shares no code with the search, so that a fault in one shows in the other.
func Validate(p Problem, placement *Placement) error {
	if len(placement.Complexes) != len(p.Want) {
		return fmt.Errorf("%d complexes are wanted, not %d", len(p.Want), len(placement.Complexes))
	}
	v := validator{&p}
	var everyone []ID
	for _, c := range placement.Complexes {
		everyone = append(everyone, c.Members()...)
	}
	if placement.Medium != nil {
		everyone = append(everyone, placement.Medium.Carriers...)
	}
	for i, id := range everyone {
		if !v.hasVertex(id) {
			return fmt.Errorf("the graph has no vertex %v", id)
		}
		if slices.Contains(everyone[:i], id) {
			return fmt.Errorf("%s is placed twice", p.VertexName(id))
		}
	}
	for i := range placement.Complexes {
		if err := v.validateComplex(&placement.Complexes[i], p.Want[i]); err != nil {
			return fmt.Errorf("complex %d: %w", i+1, err)
		}
	}
	if p.Between == nil {
		return nil
	}
	return v.validateMedium(placement)
}

type validator struct{ *Problem }

func (v validator) hasVertex(id ID) bool { return id >= 0 && int(id) < v.Graph.Size() }

func (v validator) validateComplex(c *Complex, want Range) error {
	if c.M < want.Min || c.M > want.Max {
		return fmt.Errorf("its tolerance %d is outside %v", c.M, want)
	}
	if len(c.Main) != 3*c.M+1 {
		return fmt.Errorf("it has %d main vertices, not %d", len(c.Main), 3*c.M+1)
	}
	relays := c.RelayIDs()
	if err := v.validateDisjointPaths(c.Paths, c.Main, relays, c.Main); err != nil {
		return fmt.Errorf("C1: %w", err)
	}
	joined := map[[2]ID]bool{}
	for _, path := range c.Paths {
		joined[[2]ID{path[0], path.Last()}] = true
	}
	if pairs := len(c.Main) * (len(c.Main) - 1); len(joined) != pairs || len(c.Paths) != pairs {
		return fmt.Errorf("C1: its %d paths join %d of %d pairs", len(c.Paths), len(joined), pairs)
	}
	for _, r := range c.Relays {
		if err := v.validateFan(r.Out, 2*c.M+1, []ID{r.ID}, relays, c.Main); err != nil {
			return fmt.Errorf("C2 for %s: %w", v.VertexName(r.ID), err)
		}
		if err := v.validateFan(r.In, 2*c.M+1, c.Main, relays, []ID{r.ID}); err != nil {
			return fmt.Errorf("C3 for %s: %w", v.VertexName(r.ID), err)
		}
	}
	return nil
}

// validateDisjointPaths checks that paths follow arcs, start, pass and end where they may, and share no inner vertex.
func (v validator) validateDisjointPaths(paths []Path, starts, inner, ends []ID) error {
	used := map[ID]bool{}
	for _, path := range paths {
		if len(path) < 2 || path[0] == path.Last() || !slices.Contains(starts, path[0]) || !slices.Contains(ends, path.Last()) {
			return fmt.Errorf("the path %v has a wrong end", path)
		}
		for _, id := range path.Inner() {
			if !slices.Contains(inner, id) || id == path[0] || id == path.Last() {
				return fmt.Errorf("the path %v may not pass %v", path, id)
			}
			if used[id] {
				return fmt.Errorf("%s is passed twice", v.VertexName(id))
			}
			used[id] = true
		}
		for i, to := range path[1:] {
			if !v.Graph.HasLink(path[i], to) {
				return fmt.Errorf("there is no arc %s -> %s", v.VertexName(path[i]), v.VertexName(to))
			}
		}
	}
	return nil
}

// validateFan checks that exactly so many paths share one vertex, which is all of their starts or all of their ends, and no other.
func (v validator) validateFan(paths []Path, count int, starts, inner, ends []ID) error {
	if len(paths) != count {
		return fmt.Errorf("it has %d paths, not %d", len(paths), count)
	}
	if err := v.validateDisjointPaths(paths, starts, inner, ends); err != nil {
		return err
	}
	visits := slices.Concat(paths...)
	slices.Sort(visits)
	if repeats := len(visits) - len(slices.Compact(visits)); repeats != count-1 {
		return errors.New("its paths share another vertex")
	}
	return nil
}

func (v validator) validateMedium(p *Placement) error {
	if p.Medium == nil {
		return errors.New("links are wanted, and there are none")
	}
	if b := p.Medium.B; b < v.Between.Min || b > v.Between.Max {
		return fmt.Errorf("the links' tolerance %d is outside %v", b, v.Between)
	}
	k, linked := len(p.Complexes), map[[2]int]bool{}
	for _, link := range p.Medium.Links {
		if min(link.From, link.To) < 0 || max(link.From, link.To) >= k || link.From == link.To || linked[[2]int{link.From, link.To}] {
			return fmt.Errorf("a link from complex %d to %d is out of place", link.From+1, link.To+1)
		}
		linked[[2]int{link.From, link.To}] = true
		if err := v.validateLink(link, &p.Complexes[link.From], &p.Complexes[link.To], p.Medium); err != nil {
			return fmt.Errorf("the link from complex %d to %d: %w", link.From+1, link.To+1, err)
		}
	}
	if len(linked) != k*(k-1) {
		return fmt.Errorf("%d of %d pairs of complexes are linked", len(linked), k*(k-1))
	}
	return nil
}

func (v validator) validateLink(link Link, from, to *Complex, medium *Medium) error {
	var entries, gateways []ID
	for _, entry := range link.Entries {
		if !slices.Contains(medium.Carriers, entry.ID) {
			return fmt.Errorf("L1: %v is no carrier", entry.ID)
		}
		if err := v.validateFan(entry.In, 2*from.M+1, from.Main, nil, []ID{entry.ID}); err != nil {
			return fmt.Errorf("L1 for %s: %w", v.VertexName(entry.ID), err)
		}
		entries = append(entries, entry.ID)
	}
	for _, gateway := range link.Gateways {
		if !slices.Contains(to.Main, gateway.ID) || slices.Contains(gateways, gateway.ID) {
			return fmt.Errorf("L2: %v is no main vertex, or is listed twice", gateway.ID)
		}
		direct := v.validateFan(gateway.In, 2*from.M+1, from.Main, nil, []ID{gateway.ID})
		carried := v.validateFan(gateway.In, 2*medium.B+1, entries, medium.Carriers, []ID{gateway.ID})
		if direct != nil && carried != nil {
			return fmt.Errorf("L2 for %s: by arcs, %w; through carriers, %w", v.VertexName(gateway.ID), direct, carried)
		}
		gateways = append(gateways, gateway.ID)
	}
	if len(gateways) != 2*to.M+1 {
		return fmt.Errorf("L3: it has %d gateways, not %d", len(gateways), 2*to.M+1)
	}
	return nil
}
