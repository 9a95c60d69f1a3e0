package exclusion

import (
	"fmt"
	"math"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// Requesting is the variable that a node exposes as true when it asks for its
// critical section, before it sends anything, and as false before it asks again.
const Requesting = "requesting"

type request struct {
	event *trace.Event
	// grantPosition is the place of its grant in the trace, from 1. It is 0 for one lost in a crash, which nobody need wait for.
	grantPosition int
}

const neverGranted = math.MaxInt

// CheckFairness checks causal fairness: a request that happened before another is
// granted first. If types of message are named, only those link one request to
// another. It takes linear time, as a message need only carry the request in
// its past that is granted last.
func CheckFairness(t trace.Trace, through ...string) checkers.Result {
	const name = "causal-fairness"
	requests := listRequests(t)
	if !slices.ContainsFunc(requests, func(r request) bool { return r.grantPosition != 0 && r.grantPosition != neverGranted }) {
		return checkers.Undecided(name, "no node exposed %q and then %q as true", Requesting, Critical)
	}
	known, carried := map[node.ID]request{}, map[trace.MessageID]request{}
	for i := range t {
		switch e := &t[i]; {
		case len(requests) > 0 && requests[0].event == e:
			r, earlier := requests[0], known[e.Node]
			requests = requests[1:]
			if r.grantPosition == 0 {
				continue
			}
			if earlier.grantPosition > r.grantPosition {
				witness := checkers.NewWitness("overtaken-request", earlier.event.Node, e.Node).WithTimes(earlier.event.Time, e.Time, t[r.grantPosition-1].Time)
				return checkers.Failed(name, "the request of %v at %s happened before that of %v at %s, yet %v entered first, at %s",
					earlier.event.Node, trace.Clock(earlier.event.Time), e.Node, trace.Clock(e.Time), e.Node, trace.Clock(t[r.grantPosition-1].Time)).WithWitness(witness)
			}
			known[e.Node] = r
		case e.Layer != trace.Algorithm || len(through) > 0 && !slices.Contains(through, e.Type):
		case e.Kind == trace.Send:
			carried[e.Msg] = known[e.Node]
		case e.Kind == trace.Recv:
			if heard := carried[e.Msg]; heard.grantPosition > known[e.Node].grantPosition {
				known[e.Node] = heard
			}
			delete(carried, e.Msg)
		}
	}
	if explanation := explainMissingEvidence(t, through); explanation != "" {
		return checkers.Undecided(name, "%s", explanation)
	}
	return checkers.Passed(name)
}

// explainMissingEvidence returns why an unfair grant could have gone unseen in t, or "".
func explainMissingEvidence(t trace.Trace, through []string) string {
	requesters := map[node.ID]bool{}
	var anyReceived, linkReceived bool
	for i := range t {
		e := &t[i]
		if e.Layer != trace.Algorithm {
			continue
		}
		if requesting, _ := trace.Get[bool](e, Requesting); requesting {
			requesters[e.Node] = true
		}
		if critical, _ := trace.Get[bool](e, Critical); critical && !requesters[e.Node] {
			return fmt.Sprintf("%v entered its critical section and never exposed %q", e.Node, Requesting)
		}
		if e.Kind == trace.Recv {
			anyReceived = true
			linkReceived = linkReceived || len(through) == 0 || slices.Contains(through, e.Type)
		}
	}
	if anyReceived && !linkReceived && len(requesters) > 1 {
		return fmt.Sprintf("no message of the types %v was received, so no request happened before another node's", through)
	}
	return ""
}

// listRequests returns the requests in the order of the trace.
func listRequests(t trace.Trace) (requests []request) {
	open := map[node.ID]int{}
	for i := range t {
		e := &t[i]
		if e.Layer != trace.Algorithm {
			continue
		}
		if asks, _ := trace.Get[bool](e, Requesting); asks {
			open[e.Node], requests = len(requests), append(requests, request{e, neverGranted})
		}
		critical, _ := trace.Get[bool](e, Critical)
		crashed, _ := trace.Get[bool](e, node.Crashed)
		if !critical && !crashed {
			continue
		}
		if k, waiting := open[e.Node]; waiting && critical {
			requests[k].grantPosition = i + 1
		} else if waiting {
			requests[k].grantPosition = 0
		}
		delete(open, e.Node)
	}
	return requests
}
