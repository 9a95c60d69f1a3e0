package complexes

import (
	"strings"
	"testing"

	"example.com/squall/topology"
)

func TestValidatorRejectsCorruptedWitnesses(t *testing.T) {
	graph, _ := topology.New(topology.Complete, 14)
	p := Problem{Graph: graph, Want: []Range{{1, 1}, {1, 1}}, Between: &Range{1, 1}}
	sound := func() *Placement {
		layout, _ := ParseLayout("0 1 2 3 + 4 5 / 6 7 8 9")
		placement, err := RealizeLayout(p, layout, 1000)
		if err != nil {
			t.Fatal(err)
		}
		link := &placement.Medium.Links[0]
		placement.Medium.Carriers, link.Gateways[0].In = []ID{10, 11, 12, 13}, []Path{{10, 6}, {11, 6}, {12, 13, 6}}
		for entry := ID(10); entry <= 12; entry++ {
			link.Entries = append(link.Entries, Fan{entry, []Path{{0, entry}, {1, entry}, {2, entry}}})
		}
		return placement
	}
	if err := Validate(p, sound()); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*Placement, *Complex, *Link){
		"are wanted":                func(p *Placement, _ *Complex, _ *Link) { p.Complexes = p.Complexes[1:] },
		"no vertex":                 func(_ *Placement, c *Complex, _ *Link) { c.Main[0] = 99 },
		"placed twice":              func(_ *Placement, c *Complex, _ *Link) { c.Main[0] = 6 },
		"outside 1..1":              func(_ *Placement, c *Complex, _ *Link) { c.M = 2 },
		"3 main vertices":           func(_ *Placement, c *Complex, _ *Link) { c.Main = c.Main[1:] },
		"11 of 12 pairs":            func(_ *Placement, c *Complex, _ *Link) { c.Paths[0] = c.Paths[1] },
		"C1: n4 is passed twice":    func(_ *Placement, c *Complex, _ *Link) { c.Paths[0], c.Paths[3] = Path{0, 4, 1}, Path{1, 4, 0} },
		"may not pass n2":           func(_ *Placement, c *Complex, _ *Link) { c.Paths[0] = Path{0, 2, 1} },
		"may not pass n10":          func(_ *Placement, c *Complex, _ *Link) { c.Relays[0].Out[0] = Path{4, 10, 0} },
		"C2 for n4: it has 2":       func(_ *Placement, c *Complex, _ *Link) { c.Relays[0].Out = c.Relays[0].Out[1:] },
		"C2 for n4: its paths":      func(_ *Placement, c *Complex, _ *Link) { c.Relays[0].Out[0] = Path{4, 5, 1} },
		"C3 for n4: the path":       func(_ *Placement, c *Complex, _ *Link) { c.Relays[0].In[0] = Path{5, 4} },
		"there are none":            func(p *Placement, _ *Complex, _ *Link) { p.Medium = nil },
		"links' tolerance":          func(p *Placement, _ *Complex, _ *Link) { p.Medium.B = 0 },
		"1 of 2 pairs":              func(p *Placement, _ *Complex, _ *Link) { p.Medium.Links = p.Medium.Links[1:] },
		"L1 for n10":                func(_ *Placement, _ *Complex, l *Link) { l.Entries[0].In[0] = Path{4, 10} },
		"through carriers, the pat": func(_ *Placement, _ *Complex, l *Link) { l.Entries = l.Entries[1:] },
		"n13 is passed twice":       func(_ *Placement, _ *Complex, l *Link) { l.Gateways[0].In[0] = Path{10, 13, 6} },
		"carriers, its paths share": func(_ *Placement, _ *Complex, l *Link) { l.Gateways[0].In[0] = Path{10, 11, 6} },
		"listed twice":              func(_ *Placement, _ *Complex, l *Link) { l.Gateways[1] = l.Gateways[2] },
		"L3":                        func(_ *Placement, _ *Complex, l *Link) { l.Gateways = l.Gateways[1:] },
	} {
		placement := sound()
		spoil(placement, &placement.Complexes[0], &placement.Medium.Links[0])
		if err := Validate(p, placement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	sparse := p
	sparse.Graph, _ = topology.New(topology.Line, 14)
	if err := Validate(sparse, sound()); err == nil || !strings.Contains(err.Error(), "no arc n0 -> n2") {
		t.Errorf("on a line: %v", err)
	}
}
