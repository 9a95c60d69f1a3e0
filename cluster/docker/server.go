package docker

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"sync"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"

	"example.com/squall/cluster"
	"example.com/squall/cluster/program"
	"example.com/squall/trace"
)

// nodeContainers are the running containers of one node. They are a [program.Process].
type nodeContainers struct {
	launcher     *imageLauncher
	name         string
	sidecar      *sidecar
	log          *os.File
	running      []*process
	watched      sync.WaitGroup
	exitStatuses chan string
}

func (y *imageLauncher) Start(l *program.LaunchSpec, _ func(trace.Var)) (program.Process, error) {
	log, err := os.OpenFile(l.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	node := &nodeContainers{launcher: y, name: l.Member().Name, sidecar: y.sidecars[l.Index], log: log, exitStatuses: make(chan string, len(l.Servers))}
	limit := getLimit(y.limits, l.Index)
	for i, server := range l.Servers {
		if i == len(y.ids[l.Index]) {
			id, err := y.createServer(l, i, limit)
			if err != nil {
				node.Kill()
				return nil, err
			}
			y.ids[l.Index] = append(y.ids[l.Index], id)
		}
		p, err := startProcess(y.session.api, y.ids[l.Index][i], limit, log, log)
		if err != nil {
			node.Kill()
			return nil, err
		}
		node.running = append(node.running, p)
		node.watched.Go(func() {
			status, err := p.wait()
			node.recordError(err)
			node.exitStatuses <- fmt.Sprintf("%s ended (exit status %d)", server.Image, status)
		})
	}
	return node, nil
}

// createServer has the image run as this user, who can then read and remove what it writes to the node's folder.
func (y *imageLauncher) createServer(l *program.LaunchSpec, i int, limit cluster.Limit) (string, error) {
	server, member, shared := l.Servers[i], l.Member(), "container:"+y.sidecars[l.Index].id
	return y.session.createContainer(fmt.Sprint(member.Name, "-", i), limit, netip.Addr{},
		func(c *container.Config) {
			c.Image, c.Cmd, c.User = y.images[server.Image], server.Command, fmt.Sprint(os.Getuid(), ":", os.Getgid())
			for name, value := range server.Env {
				c.Env = append(c.Env, name+"="+value)
			}
		},
		func(h *container.HostConfig) {
			h.NetworkMode, h.PidMode = container.NetworkMode(shared), container.PidMode(shared)
			h.Mounts = []mount.Mount{{Type: mount.TypeBind, Source: member.Dir, Target: member.Dir}}
		})
}

func (s *nodeContainers) Wait() string  { return <-s.exitStatuses }
func (s *nodeContainers) Pause() error  { return s.forEach((*process).Stop) }
func (s *nodeContainers) Resume() error { return s.forEach((*process).Continue) }

func (s *nodeContainers) Kill() cluster.Usage {
	usage, err := s.sidecar.queryUsage()
	err = cmp.Or(err, s.forEach((*process).Kill))
	s.watched.Wait()
	s.recordError(errors.Join(err, s.log.Close()))
	return usage
}

// forEach acts on all at once, as they are one node.
func (s *nodeContainers) forEach(act func(*process)) (err error) {
	var group sync.WaitGroup
	for _, p := range s.running {
		group.Go(func() { act(p) })
	}
	group.Wait()
	for _, p := range s.running {
		err = cmp.Or(err, p.failure)
	}
	return err
}

func (s *nodeContainers) recordError(err error) {
	if err != nil {
		_ = s.launcher.recordError(fmt.Errorf("%s: %w", s.name, err))
	}
}
