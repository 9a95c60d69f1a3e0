package docker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

// A dockerSession is what one run has in the engine: a private network, and the containers on it.
type dockerSession struct {
	engine *testcontainers.DockerProvider
	api    client.APIClient
	name   string // of the run, and of its network
	image  string
	labels map[string]string
	subnet netip.Prefix

	interrupted func() error
	starting    chan struct{} // holds a token for each container that is on its way
	warnings    []string
}

// maxConcurrentStarts keeps Ctrl-C from waiting for a whole large cluster to start.
const maxConcurrentStarts = 8

// openSession also removes what killed harnesses have left. Only if reachable does the host get an address on the network.
func openSession(ctx context.Context, reachable bool) (s *dockerSession, err error) {
	s = &dockerSession{name: fmt.Sprintf("squall-%012x", rand.Uint64()>>16), interrupted: ctx.Err, starting: make(chan struct{}, maxConcurrentStarts)}
	if s.engine, err = connectEngine(); err != nil {
		return nil, err
	}
	s.api = s.engine.Client()
	if s.image, err = imageName(); err != nil {
		return nil, errors.Join(err, s.engine.Close())
	}
	s.labels = map[string]string{squallLabel: "true", runLabel: s.name, ownerLabel: getCurrentOwner().String(), imageLabel: s.image}
	if err := removeAbandoned(s.api, s.image); err != nil {
		s.warnings = append(s.warnings, fmt.Sprintf("removing what an earlier run left: %v", err))
	}
	if err = s.createNetwork(reachable); err != nil {
		err = fmt.Errorf("cannot create a network: %w", err)
	} else if err = buildImage(s.api, s.image); err != nil {
		err = fmt.Errorf("cannot build the image: %w", err)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// close removes all that the run made. It can only warn: the verdict does not depend on it.
func (s *dockerSession) close() []string {
	if err := errors.Join(removeRun(s.api, s.name), s.engine.Close()); err != nil {
		return append(s.warnings, fmt.Sprintf("cleaning up %s, which the next run will try again: %v", s.name, err))
	}
	return s.warnings
}

// createNetwork picks the subnet itself, as only then does the engine let a
// container keep its address. It is part of 198.18.0.0/15, which RFC 2544 sets aside for tests.
func (s *dockerSession) createNetwork(reachable bool) (err error) {
	ctx, cancel := newRequestContext()
	defer cancel()
	options := map[string]string{}
	if !reachable {
		options["com.docker.network.bridge.inhibit_ipv4"] = "true"
		options["com.docker.network.driver.mtu"] = "9100" // a station's longest datagram fits
	}
	for range 32 {
		s.subnet = netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 18 + byte(rand.N(2)), byte(rand.N(256)), 0}), 24)
		_, err = s.api.NetworkCreate(ctx, s.name, client.NetworkCreateOptions{
			Driver: "bridge", Internal: true, Labels: s.labels, Options: options,
			IPAM: &network.IPAM{Config: []network.IPAMConfig{{Subnet: s.subnet, Gateway: s.getGateway()}}},
		})
		if err == nil || !strings.Contains(err.Error(), "overlap") {
			break
		}
	}
	return err
}

func (s *dockerSession) getGateway() netip.Addr { return s.subnet.Addr().Next() }

// getAddress returns that of the i-th station or node.
func (s *dockerSession) getAddress(i int) netip.Addr {
	bytes := s.subnet.Addr().As4()
	bytes[3] = byte(2 + i)
	return netip.AddrFrom4(bytes)
}
