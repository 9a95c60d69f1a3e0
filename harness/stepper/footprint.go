package stepper

import (
	"example.com/squall/harness/explore"
	"example.com/squall/history"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// What an event can do that is seen outside its actor.
const (
	effectCall uint8 = 1 << iota
	effectReturn
	effectExpose
	effectMessage // sends or receives a message that is recorded
	effectCrash
	effectAlways // every event does

	allEffects = ^uint8(0)
)

// listConflictingEffects returns the pairs of things whose order can change a verdict.
func listConflictingEffects(checks []workloads.Check) []explore.Footprint {
	// No message tells of a crash, yet a check may take it to end a node's role.
	pairs := []explore.Footprint{{Effects: effectCrash, ConflictingEffects: effectExpose}}
	for _, check := range checks {
		switch check.Order {
		case workloads.CausalOrder:
		case workloads.OperationOrder:
			pairs = append(pairs, explore.Footprint{Effects: effectCall, ConflictingEffects: effectReturn})
		case workloads.StateOrder:
			pairs = append(pairs, explore.Footprint{Effects: effectExpose, ConflictingEffects: effectExpose})
		default:
			recorded := effectCall | effectReturn | effectExpose
			if check.ReadsMessages {
				recorded |= effectMessage
			}
			pairs = append(pairs, explore.Footprint{Effects: recorded, ConflictingEffects: recorded})
		}
	}
	return pairs
}

// computeFootprint sums up what an event added to the record.
func (c *Cluster) computeFootprint(action uint64, h history.History, t trace.Trace) explore.Footprint {
	f := explore.Footprint{Effects: effectAlways}
	for i := range h {
		if h[i].Type == history.Invoke {
			f.Effects |= effectCall
		} else {
			f.Effects |= effectReturn
		}
	}
	for i := range t {
		if e := &t[i]; len(e.Vars) == 0 {
			f.Effects |= effectMessage
		} else if !e.Node.IsClient() {
			f.Effects |= effectExpose
		}
	}
	if action == actionCrash {
		f.Effects |= effectCrash
	}
	for _, pair := range c.conflictingEffects {
		if f.Effects&pair.Effects != 0 {
			f.ConflictingEffects |= pair.ConflictingEffects
		}
	}
	// Where delay is bounded, a timer that moves the time on is felt by everyone.
	if c.currentEvent.waited && c.spec.Model.MaxDelay > 0 {
		f.ConflictingEffects = allEffects
	}
	return f
}
