package multicomplex

import (
	"fmt"
	"slices"

	"example.com/squall/impls/agree/eig"
	"example.com/squall/node"
	"example.com/squall/placement/complexes"
)

// An agreementState is a complex with the inputs that its main vertices agree on: each
// one's own value, and for each path of C2, the relay's value as it came out at the end.
type agreementState struct {
	*complexes.Complex
	owners   []int     // by input, the main vertex that brings it, as an index of Main
	subjects []node.ID // by input, whose value it is
}

func newAgreementState(c *complexes.Complex) *agreementState {
	council := &agreementState{Complex: c, subjects: slices.Clone(c.Main)}
	for i := range c.Main {
		council.owners = append(council.owners, i)
	}
	for _, relay := range c.Relays {
		for _, path := range relay.Out {
			council.owners, council.subjects = append(council.owners, council.getMainIndex(path.Last())), append(council.subjects, relay.ID)
		}
	}
	return council
}

func (c *agreementState) getMainIndex(main node.ID) int { return slices.Index(c.Main, main) }

// rules are what a flaw may replace: which of the paths that it is offered a node listens to.
type rules struct {
	fromMains, fromGateways func([]complexes.Path) []complexes.Path
}

func selectAllPaths(paths []complexes.Path) []complexes.Path { return paths }

var correct = rules{fromMains: selectAllPaths, fromGateways: selectAllPaths}

// buildRoutingSchedule is the algorithm, stage by stage.
func (r rules) buildRoutingSchedule(nodes int, placement *complexes.Placement) *routingSchedule {
	t := &routingSchedule{roles: slices.Repeat([]nodeRole{{name: "unused"}}, nodes), routes: map[string]*route{}}
	councils, rounds := t.assignRoles(placement), 0
	var everyone []node.ID
	for _, c := range councils {
		rounds, everyone = max(rounds, c.M+1), append(everyone, c.Members()...)
	}

	// Each relay reports its value to 2m+1 main vertices (C2).
	t.addStage(initializeTree)
	for _, c := range councils {
		for _, relay := range c.Relays {
			for _, path := range relay.Out {
				t.addTransfer("report", []complexes.Path{path}, newCopyTransfer([]node.ID{relay.ID}))
			}
		}
	}

	// The main vertices gather information over the paths of C1. A relay is on one
	// of these at most, so it does no more harm than if the path's first vertex were the traitor.
	for round := 1; round <= rounds; round++ {
		t.addStage(func(p *process, c *agreementState) { endRound(p, c, round) })
		for _, c := range councils {
			for i := 0; i < len(c.Paths) && round <= c.M+1; i++ {
				t.addTransfer(fmt.Sprint("round ", round), c.Paths[i:i+1], newRelayTransfer(round, c.getMainIndex(c.Paths[i][0])))
			}
		}
	}

	if placement.Medium != nil {
		r.addExchangeStages(t, councils, placement.Medium.Links)
	}

	// Each relay hears the result from 2m+1 main vertices (C3).
	t.addStage(nil)
	for _, c := range councils {
		for _, relay := range c.Relays {
			t.addTransfer("result", r.fromMains(relay.In), newCopyTransfer(everyone))
		}
	}
	return t
}

// addExchangeStages takes each complex's vector to the main vertices of the others. At
// each step the traitors of one group are outvoted, so no further agreement is needed.
func (r rules) addExchangeStages(t *routingSchedule, councils []*agreementState, links []complexes.Link) {
	pass := func(fans func(complexes.Link) []complexes.Fan) {
		t.addStage(nil)
		for _, link := range links {
			for _, fan := range fans(link) {
				t.addTransfer(fmt.Sprintf("complex %d to %d", link.From+1, link.To+1), fan.In, newCopyTransfer(councils[link.From].Members()))
			}
		}
	}
	pass(func(link complexes.Link) []complexes.Fan { return link.Entries })
	pass(func(link complexes.Link) []complexes.Fan { return link.Gateways })
	pass(func(link complexes.Link) (others []complexes.Fan) {
		isGateway := func(id node.ID) bool {
			return slices.ContainsFunc(link.Gateways, func(gateway complexes.Fan) bool { return gateway.ID == id })
		}
		to := councils[link.To]
		for _, main := range slices.DeleteFunc(slices.Clone(to.Main), isGateway) {
			paths := slices.DeleteFunc(slices.Clone(to.Paths), func(p complexes.Path) bool { return !isGateway(p[0]) || p.Last() != main })
			others = append(others, complexes.Fan{ID: main, In: r.fromGateways(paths)})
		}
		return others
	})
}

// assignRoles gives each node its part.
func (t *routingSchedule) assignRoles(placement *complexes.Placement) (councils []*agreementState) {
	for i := range placement.Complexes {
		c := newAgreementState(&placement.Complexes[i])
		for _, id := range c.Main {
			t.roles[id] = nodeRole{fmt.Sprint("main in complex ", i+1), c, true}
		}
		for _, id := range c.RelayIDs() {
			t.roles[id] = nodeRole{fmt.Sprint("relay in complex ", i+1), c, false}
		}
		councils = append(councils, c)
	}
	if placement.Medium != nil {
		for _, id := range placement.Medium.Carriers {
			t.roles[id].name = "carrier"
		}
	}
	return councils
}

func initializeTree(p *process, c *agreementState) {
	var inputs []int
	for i, owner := range c.owners {
		if owner == c.getMainIndex(p.ID()) {
			inputs = append(inputs, p.vector[c.subjects[i]])
		}
	}
	p.tree = eig.NewTree(len(c.Main), c.M+1, c.owners)
	p.tree.StoreReceived(1, c.getMainIndex(p.ID()), inputs)
}

func newRelayTransfer(round, speaker int) transfer {
	return transfer{
		produceValues: func(p *process) []int { return p.tree.GetValuesToSend(round, speaker) },
		consumeValues: func(p *process, values []int) { p.tree.StoreReceived(round, speaker, values) },
	}
}

// endRound has a main vertex hear itself and, after the last round, take for each member the majority of the inputs about it.
func endRound(p *process, c *agreementState, round int) {
	if self := c.getMainIndex(p.ID()); round <= c.M+1 {
		p.tree.StoreReceived(round, self, p.tree.GetValuesToSend(round, self))
	}
	if round != c.M+1 {
		return
	}
	votes := map[node.ID][]int{}
	for input, value := range p.tree.Resolve() {
		votes[c.subjects[input]] = append(votes[c.subjects[input]], value)
	}
	for _, id := range c.Members() {
		p.vector[id] = eig.FindMajority(votes[id])
	}
}
