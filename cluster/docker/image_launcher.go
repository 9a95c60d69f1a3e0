package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"golang.org/x/sync/errgroup"

	"example.com/squall/cluster"
	"example.com/squall/cluster/program"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// maxImageNodes keeps every pair of nodes within the 1024 neighbours that Linux holds by default, over all namespaces.
const maxImageNodes = 24

// An imageLauncher runs the images of a program. Each node is a sidecar, and a container for
// each server in the sidecar's namespaces. It is a [program.Network].
type imageLauncher struct {
	session  *dockerSession
	limits   []cluster.Limit
	images   map[string]string // their ids, by name
	sidecars []*sidecar
	ids      [][]string // of the servers' containers, by node

	mutex   sync.Mutex
	failure error // the first that the run could not be told of
}

// ValidateProgram implements [cluster.ProgramValidator].
func (Runtime) ValidateProgram(spec *cluster.Spec) (key string, err error) {
	if code := spec.Program.Code; code != nil {
		if nodes, _ := code.HasFunctions(); nodes {
			return "", errors.New("nodes that are written in ordinary Go do not run in containers; leave out \"on\"")
		}
	}
	if i := slices.IndexFunc(spec.Program.Servers, func(s cluster.Server) bool { return s.Image == "" }); i >= 0 {
		return fmt.Sprintf("servers[%d]", i), errors.New("on docker, every server needs an image")
	}
	if spec.NodeCount() > maxImageNodes {
		return "servers", fmt.Errorf("images run on at most %d nodes", maxImageNodes)
	}
	return program.Runtime{Launcher: new(imageLauncher)}.ValidateProgram(spec)
}

func runImages(ctx context.Context, s *dockerSession, spec *cluster.Spec, dir string) (*cluster.Record, error) {
	n := spec.NodeCount()
	y := &imageLauncher{session: s, limits: spec.Limits, images: map[string]string{}, sidecars: make([]*sidecar, n), ids: make([][]string, n)}
	if err := cmp.Or(y.findImages(spec.Program.Servers), y.checkNetworkIsLocal()); err != nil {
		return nil, err
	}
	err := y.forEachNode(func(id topology.ID) (err error) {
		y.sidecars[id], err = startSidecar(s, id.String(), s.getAddress(int(id)))
		return err
	})
	if err != nil {
		return nil, err
	}
	record, err := program.Runtime{Launcher: y}.Run(ctx, spec, dir)
	if err = cmp.Or(y.recordError(nil), err); err != nil {
		return nil, err
	}
	return record, nil
}

func (y *imageLauncher) findImages(servers []cluster.Server) error {
	ctx, cancel := newRequestContext()
	defer cancel()
	for _, server := range servers {
		found, err := y.session.api.ImageInspect(ctx, server.Image)
		if errdefs.IsNotFound(err) {
			return fmt.Errorf("the engine has no image %q, and Squall pulls none; pull or build it first", server.Image)
		} else if err != nil {
			return fmt.Errorf("the image %q: %w", server.Image, err)
		}
		y.images[server.Image] = found.ID
	}
	return nil
}

// checkNetworkIsLocal makes sure that the network is this machine's, so that the clients' packets go nowhere else.
func (y *imageLauncher) checkNetworkIsLocal() error {
	conn, err := net.ListenPacket("udp", netip.AddrPortFrom(y.session.getGateway(), 0).String())
	if err != nil {
		return errors.New("the clients of images run here, and cannot reach the engine's network; run Squall on the engine's own machine")
	}
	return conn.Close()
}

func (y *imageLauncher) forEachNode(do func(topology.ID) error) error {
	var group errgroup.Group
	for _, id := range topology.Nodes(len(y.sidecars)) {
		group.Go(func() error {
			if err := do(id); err != nil {
				return fmt.Errorf("%v: %w", id, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// recordError notes an error, and returns the first so far.
func (y *imageLauncher) recordError(err error) error {
	y.mutex.Lock()
	defer y.mutex.Unlock()
	y.failure = cmp.Or(y.failure, err)
	return y.failure
}

func (y *imageLauncher) Host(node topology.ID) netip.Addr { return y.session.getAddress(int(node)) }

// IdentifyCaller is never asked, as there is no proxy.
func (y *imageLauncher) IdentifyCaller(program.Connection, []program.Process) (topology.ID, bool) {
	return 0, false
}

func (y *imageLauncher) ApplyFaults(strikes []nemesis.InjectedFault, now time.Duration) ([]int, error) {
	effects := make([][]int, len(y.sidecars))
	err := y.forEachNode(func(to topology.ID) (err error) {
		var rules []rule
		for _, s := range strikes {
			for _, from := range topology.Nodes(len(y.sidecars)) {
				if share := s.GetDropProbability(from, to); share > 0 && now < s.End {
					rules = append(rules, rule{y.Host(from), share, s.Index})
				}
			}
		}
		effects[to], err = y.sidecars[to].applyRules(rules)
		return err
	})
	return slices.Concat(effects...), cmp.Or(err, y.recordError(nil))
}
