package maelstrom

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// The variables in which the probing client exposes what it has yet to see.
const (
	unservedVariable   = "unserved_requests" // a description of the request types, or ""
	unansweredVariable = "unanswered_nodes"  // a list of node ids
)

const (
	servingCheck = "serving"
	probePause   = 100 * time.Millisecond // between two rounds of probes
)

// A probeTarget is a type of request at one node.
type probeTarget struct {
	node        node.ID
	requestType string
}

// A serviceStatus records which requests did not succeed when they were last sent.
type serviceStatus struct {
	unserved   map[string]failure // by request type: no node has served one since this failure
	unanswered map[probeTarget]bool
	examples   map[string]exchange // by request type: the last one that was not served
}

func newServiceStatus() serviceStatus {
	return serviceStatus{unserved: map[string]failure{}, unanswered: map[probeTarget]bool{}, examples: map[string]exchange{}}
}

// recordOutcome takes the outcome of x at the node nodeID. The zero reason means that x was served.
func (s *serviceStatus) recordOutcome(nodeID node.ID, x *exchange, reason failure) {
	target := probeTarget{nodeID, x.body.Type}
	delete(s.unanswered, target)
	if reason.name == "" {
		delete(s.unserved, target.requestType)
		return
	}
	s.unserved[target.requestType] = reason
	s.examples[target.requestType] = *x
	if reason.name == timedOut {
		s.unanswered[target] = true
	}
}

func (s *serviceStatus) countPending() int { return len(s.unserved) + len(s.unanswered) }

func (s *serviceStatus) needsProbe(target probeTarget) bool {
	_, isUnserved := s.unserved[target.requestType]
	return isUnserved || s.unanswered[target]
}

// A prober tells a cluster that has stopped serving from one whose last requests met a fault or a follower. It is the
// last client to finish. After the faults, it repeats each type of request that failed last, at one node after
// another, until some node has served it and every node that timed out has answered.
//
// Probes follow all operations, so they cannot change what one observes, and they are not part of the history.
type prober struct {
	*client
	timeLimit  time.Duration // without progress
	deadline   time.Duration
	minPending int
	queue      []probeTarget // the rest of this round
}

// startProbes probes until nothing is pending or nothing has been resolved for timeLimit, and then halts the client.
func (c *client) startProbes(timeLimit time.Duration) {
	start := max(c.Now(), c.load.Heal)
	p := &prober{client: c, timeLimit: timeLimit, deadline: start + timeLimit, minPending: c.shared.countPending()}
	p.exposePending()
	c.SetTimer("probe", start-c.Now(), p.startRound)
}

func (p *prober) startRound() {
	for _, requestType := range slices.Sorted(maps.Keys(p.shared.examples)) {
		for nodeID := range node.ID(p.load.Nodes) {
			p.queue = append(p.queue, probeTarget{nodeID, requestType})
		}
	}
	p.sendNextProbe()
}

func (p *prober) sendNextProbe() {
	pendingCount := p.shared.countPending()
	if pendingCount < p.minPending {
		p.minPending = pendingCount
		p.deadline = p.Now() + p.timeLimit
	}
	if pendingCount == 0 || p.Now() >= p.deadline {
		p.exposePending()
		p.halt()
		return
	}
	index := slices.IndexFunc(p.queue, p.shared.needsProbe)
	if index < 0 {
		p.queue = nil
		p.SetTimer("probe", probePause, p.startRound)
		return
	}
	target := p.queue[index]
	p.queue = p.queue[index+1:]
	probe := p.shared.examples[target.requestType]
	probe.isProbe = true
	probe.onComplete = func(history.Value) { p.sendNextProbe() }
	p.targetNode = target.node
	p.sendRequest(probe)
}

func (p *prober) exposePending() {
	var descriptions []string
	for _, requestType := range slices.Sorted(maps.Keys(p.shared.unserved)) {
		descriptions = append(descriptions, fmt.Sprintf("%s: %v", requestType, p.shared.unserved[requestType]))
	}
	nodeIDs := []int64{}
	for target := range p.shared.unanswered {
		nodeIDs = append(nodeIDs, int64(target.node))
	}
	slices.Sort(nodeIDs)
	p.Expose(unservedVariable, strings.Join(descriptions, ", "))
	p.Expose(unansweredVariable, slices.Compact(nodeIDs))
}

// checkServing is unknown if the probes ended with requests pending. It never fails: a node may only be slow.
func (t *Test) checkServing(r *workloads.Run) checkers.Result {
	if len(r.History) == 0 {
		return checkers.NewNoSuccessResult(servingCheck, 0)
	}
	unserved := findLastExposed[string](r, unservedVariable)
	var silentNodes []string
	for _, nodeID := range findLastExposed[[]int64](r, unansweredVariable) {
		if !r.Faulty[node.ID(nodeID)] {
			silentNodes = append(silentNodes, t.options.Names.Of(node.ID(nodeID)))
		}
	}
	situation := "at the end of the run, with no fault in force"
	if r.Stalls.IsStarved(r.Healed, r.Healed, r.Ended) {
		situation += " but with nodes starved of CPU"
	}
	switch {
	case len(silentNodes) > 0:
		return checkers.Undecided(servingCheck, "%s, repeated requests got no answer from %s", situation, strings.Join(silentNodes, ", "))
	case unserved != "":
		return checkers.Undecided(servingCheck, "%s, no node served a repeated request; the last failures were %s", situation, unserved)
	case !r.Finished:
		return checkers.Undecided(servingCheck, "the run did not finish")
	default:
		return checkers.Passed(servingCheck)
	}
}

// findLastExposed returns the last value that a client gave the variable name, or the zero value.
func findLastExposed[T any](r *workloads.Run, name string) (value T) {
	for i := range r.Trace {
		for _, variable := range r.Trace[i].Vars {
			if variable.Name == name && r.Trace[i].Node.IsClient() {
				value, _ = variable.Value.(T)
			}
		}
	}
	return value
}
