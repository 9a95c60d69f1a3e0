package docker

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
)

// A containerSpec describes a container that runs this binary.
type containerSpec struct {
	name, hostname string
	address        netip.Addr
	limit          cluster.Limit
	role           string
	volume         string // a path whose files outlive a kill, or ""
}

// createSquallContainer makes a container that has no privilege but to manage its own network.
func (s *dockerSession) createSquallContainer(b containerSpec) (id string, err error) {
	return s.createContainer(b.name, b.limit, b.address,
		func(c *container.Config) {
			c.Hostname, c.Entrypoint, c.Env = b.hostname, []string{entrypoint}, []string{child.FormatRoleVariable(b.role)}
			c.OpenStdin, c.StdinOnce = true, true // so its process ends when the harness does
		},
		func(h *container.HostConfig) {
			h.NetworkMode, h.CapDrop, h.CapAdd = container.NetworkMode(s.name), []string{"ALL"}, []string{"NET_ADMIN"}
			if b.volume != "" {
				h.Mounts = []mount.Mount{{Type: mount.TypeVolume, Target: b.volume, VolumeOptions: &mount.VolumeOptions{Labels: s.labels}}}
			}
		})
}

// createContainer makes a labelled container. One with no address gets no place of its own on the network.
func (s *dockerSession) createContainer(name string, limit cluster.Limit, address netip.Addr, config func(*container.Config), host func(*container.HostConfig)) (id string, err error) {
	if s.interrupted() != nil {
		return "", errors.New("interrupted before the containers had started")
	}
	ctx, cancel := newRequestContext()
	defer cancel()
	options := client.ContainerCreateOptions{
		Name:   s.name + "-" + name,
		Config: &container.Config{Image: s.image, Labels: s.labels},
		HostConfig: &container.HostConfig{
			NanoCPUs: int64(limit.CPUs * 1e9), Memory: limit.Memory, MemorySwap: limit.Memory,
			LogConfig: container.LogConfig{Type: "none"},
		},
	}
	config(options.Config)
	host(options.HostConfig)
	if address.IsValid() {
		endpoint := &network.EndpointSettings{IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: address}}
		options.NetworkingConfig = &network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{s.name: endpoint}}
	}
	// The engine's API never pulls. The CreateContainer of testcontainers-go would: it rewrites the image name
	// by the user's settings, and pulls the result if it is missing.
	created, err := s.api.ContainerCreate(ctx, options)
	if err != nil {
		return "", fmt.Errorf("cannot create its container: %w", err)
	}
	return created.ID, nil
}

func getLimit(limits []cluster.Limit, node int) cluster.Limit {
	if node < len(limits) {
		return limits[node]
	}
	return cluster.Limit{}
}
