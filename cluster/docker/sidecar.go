package docker

import (
	"encoding/gob"
	"errors"
	"net/netip"
	"sync"

	"example.com/squall/cluster"
)

// sidecarRole is the process that holds the namespaces of a node made of images. Those may have
// no tool to filter packets with, and they end with the sidecar, which ends with the harness.
const sidecarRole = "container guard"

// A direction is that of the packets which a filter sees.
type direction bool

const (
	// A station filters what it sends, since only it knows which of its steps a partition covers.
	outgoing direction = false
	// A sidecar filters what arrives, since a packet that is dropped on its way out fails the server's write.
	incoming direction = true
)

// A rule drops a share of the packets to or from a peer.
type rule struct {
	Peer            netip.Addr
	DropProbability float64
	FaultIndex      int
}

// A sidecarRequest gives all rules that are to hold.
type sidecarRequest struct {
	Address netip.Addr
	Rules   []rule
}

// A sidecarResponse answers an order.
type sidecarResponse struct {
	EffectiveFaults []int         // of the rules that it has replaced
	Usage           cluster.Usage // of the servers that run now
	Failure         string
}

// A sidecar is the harness's side of one.
type sidecar struct {
	id      string // of its container
	address netip.Addr

	mutex           sync.Mutex
	requests        *gob.Encoder
	responses       *gob.Decoder
	rules           []rule
	effectiveFaults []int // that the run has yet to hear of
}

func startSidecar(s *dockerSession, name string, address netip.Addr) (g *sidecar, err error) {
	g = &sidecar{address: address}
	if g.id, err = s.createSquallContainer(containerSpec{name: name + "-guard", hostname: name, address: address, role: sidecarRole}); err != nil {
		return nil, err
	}
	p, err := startChild(s.api, g.id, cluster.Limit{})
	if err != nil {
		return nil, err
	}
	g.requests, g.responses = gob.NewEncoder(p), gob.NewDecoder(p)
	_, err = g.sendRequest()
	return g, err
}

// applyRules replaces the rules, and returns the strikes that have taken effect since the last call.
func (g *sidecar) applyRules(rules []rule) (effects []int, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if len(rules)+len(g.rules) > 0 {
		g.rules = rules
		_, err = g.sendRequest()
	}
	effects, g.effectiveFaults = g.effectiveFaults, nil
	return effects, err
}

func (g *sidecar) queryUsage() (cluster.Usage, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.sendRequest()
}

func (g *sidecar) sendRequest() (cluster.Usage, error) {
	var report sidecarResponse
	if g.requests.Encode(sidecarRequest{g.address, g.rules}) != nil || g.responses.Decode(&report) != nil {
		report.Failure = "the container that holds its network has ended"
	}
	g.effectiveFaults = append(g.effectiveFaults, report.EffectiveFaults...)
	if report.Failure != "" {
		return cluster.Usage{}, errors.New(report.Failure)
	}
	return report.Usage, nil
}
