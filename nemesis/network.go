package nemesis

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/squall/internal/quantity"
	"example.com/squall/internal/suggest"
	"example.com/squall/topology"
)

const maxRegions = 256

// A Network says where nodes and clients sit, and how long a message takes between those places.
type Network struct {
	// Name is for reports. In a network without regions it names a preset or a file, yet to be loaded.
	Name    string   `yaml:"name,omitempty"`
	Regions []Region `yaml:"regions"`
	// Jitter is added to each message's half of the round trip.
	Jitter Delay `yaml:"jitter,omitempty"`
	// Uplink is how fast each node and client can send. Messages queue for it. Zero is no limit.
	Uplink quantity.Bandwidth `yaml:"uplink,omitempty"`
	// Nodes and Clients list the regions that they are dealt to in turn: by default, all.
	Nodes   []string `yaml:"nodes,omitempty,flow"`
	Clients []string `yaml:"clients,omitempty,flow"`
}

// A Region is a place, and one row of the matrix of round trips.
type Region struct {
	Name string `yaml:"name"`
	// RoundTrips has an entry for each region, in order. Its own is the round trip within it.
	RoundTrips []time.Duration `yaml:"round_trips,flow"`
	// Uplink replaces the network's for those who sit here.
	Uplink quantity.Bandwidth `yaml:"uplink,omitempty"`
}

// Presets are the networks that need no file. Their figures are round ones of the usual size, not measurements.
var Presets = []Network{
	{
		Name: "lan", Jitter: Delay{Exponential, 20 * time.Microsecond}, Uplink: 10e9,
		Regions: []Region{{Name: "rack", RoundTrips: []time.Duration{200 * time.Microsecond}}},
	},
	{
		Name: "wan", Jitter: Delay{Exponential, 500 * time.Microsecond}, Uplink: 100e6,
		Regions: []Region{
			{Name: "us-east", RoundTrips: []time.Duration{1 * time.Millisecond, 60 * time.Millisecond, 80 * time.Millisecond}},
			{Name: "us-west", RoundTrips: []time.Duration{60 * time.Millisecond, 1 * time.Millisecond, 140 * time.Millisecond}},
			{Name: "europe", RoundTrips: []time.Duration{80 * time.Millisecond, 140 * time.Millisecond, 1 * time.Millisecond}},
		},
	},
}

// UnmarshalText reads the name of a preset or a file.
func (n *Network) UnmarshalText(text []byte) error {
	*n = Network{Name: strings.TrimSpace(string(text))}
	return nil
}

// IsNameOnly reports whether the network is only a name, yet to be loaded.
func (n *Network) IsNameOnly() bool {
	return n.Name != "" && len(n.Regions)+len(n.Nodes)+len(n.Clients) == 0 && n.Jitter.IsZero() && n.Uplink == 0
}

// Validate returns a [*FieldError] for the first mistake.
func (n *Network) Validate() error {
	if len(n.Regions) == 0 || len(n.Regions) > maxRegions {
		return &FieldError{"regions", fmt.Errorf("must list from 1 to %d regions", maxRegions)}
	}
	var known []string
	for i, region := range n.Regions {
		key := fmt.Sprintf("regions[%d].", i)
		switch {
		case region.Name == "":
			return &FieldError{key + "name", errors.New("each region needs a name")}
		case n.findRegion(region.Name) != i:
			return &FieldError{key + "name", fmt.Errorf("there is already a region %q", region.Name)}
		case len(region.RoundTrips) != len(n.Regions):
			return &FieldError{key + "round_trips", fmt.Errorf("must have an entry for each of the %d regions, and has %d", len(n.Regions), len(region.RoundTrips))}
		case slices.Min(region.RoundTrips) < 0 || slices.Max(region.RoundTrips) > MaxDelay:
			return &FieldError{key + "round_trips", errors.New("must each be from 0 to 1h")}
		}
		known = append(known, region.Name)
	}
	for i, name := range slices.Concat(n.Nodes, n.Clients) {
		if n.findRegion(name) < 0 && i < len(n.Nodes) {
			return &FieldError{"nodes", suggest.NewUnknownNameError("region", name, known)}
		} else if n.findRegion(name) < 0 {
			return &FieldError{"clients", suggest.NewUnknownNameError("region", name, known)}
		}
	}
	return nil
}

func (n *Network) findRegion(name string) int {
	return slices.IndexFunc(n.Regions, func(r Region) bool { return strings.EqualFold(r.Name, name) })
}

// MaxOneWayDelay returns half of the longest round trip.
func (n *Network) MaxOneWayDelay() (delay time.Duration) {
	for _, region := range n.Regions {
		delay = max(delay, slices.Max(region.RoundTrips)/2)
	}
	return delay
}

// HasBandwidthLimit reports whether the sizes of messages matter.
func (n *Network) HasBandwidthLimit() bool {
	return n != nil && (n.Uplink > 0 || slices.ContainsFunc(n.Regions, func(r Region) bool { return r.Uplink > 0 }))
}

// Routes are a network as one sender sees it.
type Routes struct {
	jitter         Delay
	nodes, clients []time.Duration // to each place that they are dealt to
	uplink         quantity.Bandwidth
	uplinkFreeAt   time.Duration // when the uplink has sent all that it holds
}

// NewRoutes returns the routes of a node or a client. A nil network has nil routes.
func (n *Network) NewRoutes(id topology.ID) *Routes {
	if n == nil {
		return nil
	}
	nodes, clients := n.toRegionIndices(n.Nodes), n.toRegionIndices(n.Clients)
	home := &n.Regions[pickRoundRobin(id, nodes, clients)]
	delays := func(places []int) (list []time.Duration) {
		for _, place := range places {
			list = append(list, home.RoundTrips[place]/2)
		}
		return list
	}
	r := &Routes{jitter: n.Jitter, nodes: delays(nodes), clients: delays(clients), uplink: n.Uplink}
	if home.Uplink > 0 {
		r.uplink = home.Uplink
	}
	return r
}

func (n *Network) toRegionIndices(names []string) (places []int) {
	for _, name := range names {
		places = append(places, n.findRegion(name))
	}
	if places == nil {
		for i := range n.Regions {
			places = append(places, i)
		}
	}
	return places
}

func pickRoundRobin[T any](id topology.ID, nodes, clients []T) T {
	if id.IsClient() {
		return clients[id.Index()%len(clients)]
	}
	return nodes[id.Index()%len(nodes)]
}

// sampleDelay returns how long a message of that size takes if it is sent now.
func (r *Routes) sampleDelay(to topology.ID, size int, now time.Duration, dice KeyedRand) time.Duration {
	const jitterDice = 0x6a6974
	dice = dice.Derive(jitterDice)
	delay := pickRoundRobin(to, r.nodes, r.clients) + r.jitter.Sample(&dice)
	if r.uplink > 0 {
		r.uplinkFreeAt = max(r.uplinkFreeAt, now) + r.uplink.TransferTime(size)
		delay += r.uplinkFreeAt - now
	}
	return delay
}
