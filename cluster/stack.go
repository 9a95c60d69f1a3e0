package cluster

import (
	"slices"

	"example.com/squall/disk"
	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// A stack is the algorithm's node on top of its link layers. A host has one,
// and a second while it runs a traitor's twin.
type stack struct {
	layers []*layerEnv // from the algorithm down
	image  *disk.Image
	files  map[string]*file
	timers map[string]*timer
	isTwin bool
}

func newStack(h *Host, image *disk.Image, twin bool) *stack {
	s := &stack{image: image, timers: map[string]*timer{}, isTwin: twin}
	top := s.addLayer(h, trace.Algorithm, "")
	if h.incarnation.Node.IsClient() {
		top.layer = trace.Client
		top.node = h.spec.Client(top, func(e history.Event) {
			e.Time = h.now
			h.record.History = append(h.record.History, e)
		})
		return s
	}
	above := top
	for _, layer := range h.spec.Layers {
		p := s.addLayer(h, layer.Name, layer.Name+"/")
		above.below, above.defersCommit = layer.New(p, above), layer.Commits
		p.node, above = above.below, p
	}
	top.node = h.spec.Node(top)
	return s
}

func (s *stack) addLayer(h *Host, layer, prefix string) *layerEnv {
	if s.isTwin {
		prefix = "twin/" + prefix
	}
	p := &layerEnv{host: h, stack: s, layer: layer, prefix: prefix, isTop: len(s.layers) == 0}
	s.layers = append(s.layers, p)
	return p
}

func (s *stack) top() *layerEnv    { return s.layers[0] }
func (s *stack) bottom() *layerEnv { return s.layers[len(s.layers)-1] }

// start goes upward, so that each node finds the layer below it ready.
func (s *stack) start() {
	for _, layer := range slices.Backward(s.layers) {
		layer.node.Start()
	}
}

var _ interface {
	node.Env
	node.Above
} = (*layerEnv)(nil)
