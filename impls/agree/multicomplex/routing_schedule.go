package multicomplex

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/squall/impls/agree/eig"
	"example.com/squall/node"
	"example.com/squall/placement/complexes"
)

// A routingSchedule says what travels along which path, and by when. All nodes have the same, and none changes it.
type routingSchedule struct {
	roles  []nodeRole // by node
	stages []*stage
	routes map[string]*route
}

// A nodeRole is what a node is to the system. A carrier, and a vertex that is not used, has no council.
type nodeRole struct {
	name      string
	agreement *agreementState
	isMain    bool
}

type stage struct {
	deadline     time.Duration
	routesByNode []nodeRoutes // by node
	// onEnd is what each main vertex does at its end.
	onEnd func(*process, *agreementState)
}

// A nodeRoutes lists the routes that start at a node and those that pass it, and the transfers to it.
type nodeRoutes struct {
	outgoing, forwarded []*route
	incoming            []*transfer
}

// A transfer brings a list of values to one node, which believes the majority of its routes.
type transfer struct {
	routes        []*route
	produceValues func(*process) []int
	// consumeValues gets nil if there is no majority, and may get a traitor's list of any length.
	consumeValues func(*process, []int)
}

type route struct {
	*transfer
	name  string
	stage int
	path  complexes.Path
}

// addStage begins a stage. It lasts as long as its longest route needs.
func (t *routingSchedule) addStage(then func(*process, *agreementState)) {
	t.stages = append(t.stages, &stage{deadline: t.getDeadline(len(t.stages) - 1), routesByNode: make([]nodeRoutes, len(t.roles)), onEnd: then})
}

func (t *routingSchedule) getDeadline(stage int) time.Duration {
	if stage < 0 {
		return 0
	}
	return t.stages[stage].deadline
}

// addTransfer puts a transfer, along paths that end at one node, into the last stage.
func (t *routingSchedule) addTransfer(what string, paths []complexes.Path, tr transfer) {
	last := len(t.stages) - 1
	s := t.stages[last]
	for _, path := range paths {
		r := &route{&tr, what + " " + strings.ReplaceAll(strings.Trim(fmt.Sprint(path), "[]"), " ", ">"), last, path}
		t.routes[r.name], tr.routes = r, append(tr.routes, r)
		s.routesByNode[path[0]].outgoing = append(s.routesByNode[path[0]].outgoing, r)
		for _, id := range path.Inner() {
			s.routesByNode[id].forwarded = append(s.routesByNode[id].forwarded, r)
		}
		s.deadline = max(s.deadline, t.getDeadline(last-1)+eig.ComputeRoundLength(len(path)-1))
	}
	hearer := &s.routesByNode[paths[0].Last()]
	hearer.incoming = append(hearer.incoming, &tr)
}

// newCopyTransfer is the transfer of some nodes' entries from the senders' vectors to the receiver's.
func newCopyTransfer(ids []node.ID) transfer {
	ids = slices.Sorted(slices.Values(ids))
	return transfer{
		produceValues: func(p *process) (values []int) {
			for _, id := range ids {
				values = append(values, p.vector[id])
			}
			return values
		},
		consumeValues: func(p *process, values []int) {
			for i := 0; i < len(ids) && len(values) == len(ids); i++ {
				p.vector[ids[i]] = values[i]
			}
		},
	}
}
