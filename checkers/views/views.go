// Package views checks that the nodes of a healed cluster agree on who its members are.
package views

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// View is the variable in which a node lists the members that it knows of, sorted and with spaces between.
const View = "view"

// Name is the name of the check.
const Name = "views-agree"

// A view is one node's, with when it began and when each member last came or went.
type view struct {
	members   []string
	startedAt time.Duration
	changedAt map[string]time.Duration
}

func (v *view) update(members []string, at time.Duration) {
	for _, m := range slices.Concat(v.members, members) {
		if slices.Contains(v.members, m) != slices.Contains(members, m) {
			v.changedAt[m] = at
		}
	}
	v.members = members
}

func (v *view) getLastChangeTime(member string) time.Duration {
	return max(v.startedAt, v.changedAt[member])
}

// Check passes if the last views of those of n nodes that are not faulty are the same. It fails only
// on a difference that has stood for half of the healed phase: a busy machine makes views change, but not stay apart.
func Check(t trace.Trace, n int, faulty map[topology.ID]bool, healed, ended time.Duration) checkers.Result {
	views := collectLastViews(t, faulty)
	holders := map[string][]topology.ID{}
	for _, id := range slices.DeleteFunc(topology.Nodes(n), func(id topology.ID) bool { return faulty[id] }) {
		if views[id] == nil {
			return checkers.Undecided(Name, "%v has exposed no view since it started", id)
		}
		text := strings.Join(views[id].members, " ")
		holders[text] = append(holders[text], id)
	}
	if len(holders) == 0 || len(holders) == 1 && holders[""] != nil {
		return checkers.Undecided(Name, "no view has a member")
	} else if len(holders) == 1 {
		return checkers.Passed(Name)
	}
	var final strings.Builder
	for _, text := range slices.Sorted(maps.Keys(holders)) {
		fmt.Fprintf(&final, "\nthe last view of %s is {%s}", topology.FormatIDs(holders[text]), text)
	}
	if oldest, since := findOldestDifference(views); since <= (healed+ended)/2 {
		witness := checkers.NewWitness("divergent-views", slices.Sorted(maps.Keys(views))...).WithTimes(since, ended)
		return checkers.Failed(Name, "from %s to %s, when the run ends, %s%s", trace.Clock(since), trace.Clock(ended), oldest, &final).WithWitness(witness)
	}
	return checkers.Undecided(Name, "the views differ, and were still changing%s", &final)
}

func collectLastViews(t trace.Trace, faulty map[topology.ID]bool) map[topology.ID]*view {
	views := map[topology.ID]*view{}
	for e := range t.IterateChanges(faulty) {
		if crashed, _ := trace.Get[bool](e, node.Crashed); crashed {
			delete(views, e.Node)
		} else if text, ok := trace.Get[string](e, View); ok {
			if views[e.Node] == nil {
				views[e.Node] = &view{startedAt: e.Time, changedAt: map[string]time.Duration{}}
			}
			views[e.Node].update(strings.Fields(text), e.Time)
		}
	}
	return views
}

func findOldestDifference(views map[topology.ID]*view) (words string, since time.Duration) {
	ids := slices.Sorted(maps.Keys(views))
	for _, has := range ids {
		for _, member := range views[has].members {
			for _, lacks := range ids {
				at := max(views[has].getLastChangeTime(member), views[lacks].getLastChangeTime(member))
				if (words == "" || at < since) && !slices.Contains(views[lacks].members, member) {
					words, since = fmt.Sprintf("%v takes %s for a member and %v does not", has, member, lacks), at
				}
			}
		}
	}
	return words, since
}
