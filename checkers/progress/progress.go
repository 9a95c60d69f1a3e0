// Package progress judges liveness, which is owed only after all faults have healed.
package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// Name is the name of the check.
const Name = "progress"

// Check judges a run that was given settle to finish after it healed. Waiting
// lists the nodes that had not halted by then, and the clients that were not done.
func Check(h history.History, waiting []topology.ID, settle time.Duration) checkers.Result {
	if len(waiting) == 0 {
		return checkers.Passed(Name)
	}
	var stuck []string
	var witness checkers.Witness
	var kinds []string
	if nodes := slices.DeleteFunc(slices.Clone(waiting), topology.ID.IsClient); len(nodes) > 0 {
		stuck = append(stuck, topology.FormatIDs(nodes)+" had not halted")
		kinds = append(kinds, "nodes-not-halted")
		witness.Nodes = nodes
	}
	if slices.ContainsFunc(waiting, topology.ID.IsClient) {
		oldest, isOpen := findOldestOpenOperation(h)
		if isOpen {
			call := &h[oldest.Call]
			stuck = append(stuck, fmt.Sprintf("client %d was still waiting for its %s, called at %s%s",
				call.Process, call.F, trace.Clock(call.Time), describeRecentFailures(h)))
			kinds = append(kinds, "open-operation")
			witness = witness.WithOperations(h, oldest)
		} else {
			stuck = append(stuck, "the clients had not finished"+describeRecentFailures(h))
			kinds = append(kinds, "clients-not-finished")
		}
	}
	witness.Kind = strings.Join(kinds, "+")
	return checkers.Failed(Name, "%v after the last fault healed, %s", settle, strings.Join(stuck, ", and ")).WithWitness(witness)
}

// findOldestOpenOperation returns the first operation of h that has no completion.
func findOldestOpenOperation(h history.History) (oldest history.Operation, found bool) {
	hasLaterEvent := map[int]bool{}
	for i, e := range slices.Backward(h) {
		if e.Type == history.Invoke && !hasLaterEvent[e.Process] {
			oldest, found = history.Operation{Call: int32(i), Completion: -1}, true
		}
		hasLaterEvent[e.Process] = true
	}
	return oldest, found
}

// describeRecentFailures returns a clause that counts the failures since the last success, or "" if there are none.
func describeRecentFailures(h history.History) string {
	failures := 0
	for _, e := range slices.Backward(h) {
		if e.Type == history.OK {
			break
		}
		if e.Type != history.Invoke {
			failures++
		}
	}
	if failures > 0 {
		return fmt.Sprintf("; operations that failed or timed out since the last success: %d", failures)
	}
	return ""
}
