package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/history"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A story has its essential lines, and then each further level of detail that keeps it within this length.
const maxCounterexampleLines = 14

type detailLevel int

const (
	levelEssential detailLevel = iota // faults, operations and lies
	levelRoleChange
	levelDelivery
	levelStateChange
	levelCount
)

type counterexampleLine struct {
	time  time.Duration
	level detailLevel
	text  string
}

// formatCounterexample words a short failed run as steps, of which the last is the failure.
func formatCounterexample(record *cluster.Record, nodes int, names wire.Names, roles []string, failure checkers.Result) []StoryStep {
	lines := slices.Concat(formatFaultLines(record, nodes, names), formatOperationLines(record, names), formatNodeLines(record, names, roles, true))
	var counts [levelCount]int
	for _, line := range lines {
		counts[line.level]++
	}
	shown, length := [levelCount]bool{levelEssential: true}, counts[levelEssential]
	for l := levelRoleChange; l < levelCount; l++ {
		shown[l] = length+counts[l] <= maxCounterexampleLines || l == levelRoleChange && counts[l] <= maxCounterexampleLines/2
		if shown[l] {
			length += counts[l]
		}
	}
	lines = slices.DeleteFunc(lines, func(line counterexampleLine) bool { return !shown[line.level] })
	slices.SortStableFunc(lines, func(a, b counterexampleLine) int { return cmp.Compare(a.time, b.time) })

	steps := newEventSteps(lines)
	if sent, arrived := countDeliveries(record.Trace); arrived < sent && record.ExitReason == cluster.Truncated {
		text := fmt.Sprintf("Of the %d messages between nodes so far, only %d arrived; the rest are lost or slow.", sent, arrived)
		steps = append(steps, newStoryStep(text))
	}
	return append(steps, newFailureStep(failure))
}

func formatFaultLines(record *cluster.Record, nodes int, names wire.Names) (lines []counterexampleLine) {
	for i := range record.InjectedFaults {
		s := &record.InjectedFaults[i]
		if s.CrashesNodes() {
			continue // the trace says when nodes really died and came back
		}
		lines = append(lines, counterexampleLine{s.Start, levelEssential, s.Describe(nodes, names)})
		if s.End <= record.Elapsed && s.Mode != nemesis.Jump {
			lines = append(lines, counterexampleLine{s.End, levelEssential, s.DescribeEnd(names)})
		}
	}
	return lines
}

// formatOperationLines gives an operation one line, at its call, that also says how it ended.
func formatOperationLines(record *cluster.Record, names wire.Names) (lines []counterexampleLine) {
	h := record.History
	for i, call := range h {
		if call.Type != history.Invoke {
			continue
		}
		text := fmt.Sprintf("client %d calls %s", call.Process, call.F)
		if call.Value != history.Null {
			text += " " + string(call.Value)
		}
		if call.Key != "" {
			text += " on key " + string(call.Key)
		}
		end := slices.IndexFunc(h[i+1:], func(e history.Event) bool { return e.Process == call.Process })
		if end < 0 {
			text += formatTargetNode(call, record.Trace, names) + ", and has no answer"
		} else {
			text += formatCompletion(call, h[i+1+end], record.Trace, names)
		}
		lines = append(lines, counterexampleLine{call.Time, levelEssential, text})
	}
	return lines
}

func formatTargetNode(call history.Event, t trace.Trace, names wire.Names) string {
	if i := slices.IndexFunc(t, func(e trace.Event) bool {
		return e.Time == call.Time && e.Kind == trace.Send && e.Node == topology.Client(call.Process)
	}); i >= 0 {
		return " at " + names.Of(t[i].Msg.To)
	}
	return ""
}

func formatCompletion(call, done history.Event, t trace.Trace, names wire.Names) string {
	at, who := trace.Clock(done.Time), "it is told"
	if i := slices.IndexFunc(t, func(e trace.Event) bool { return e.Time == done.Time && e.Kind == trace.Recv && e.Node.IsClient() }); i >= 0 {
		who = names.Of(t[i].Msg.From) + " answers"
	}
	switch {
	case done.Type == history.Fail:
		return "; it is refused"
	case done.Type == history.Info:
		return "; it times out at " + at
	case done.Value != call.Value || call.F == "read":
		return fmt.Sprintf("; %s %s at %s", who, done.Value, at)
	default:
		return fmt.Sprintf("; %s ok at %s", who, at)
	}
}

// formatNodeLines describes the events of nodes. losesUnsynced reports whether a crash discards unsynced writes.
func formatNodeLines(record *cluster.Record, names wire.Names, roles []string, losesUnsynced bool) (lines []counterexampleLine) {
	traitors := nemesis.FindFaultyNodes(slices.DeleteFunc(slices.Clone(record.InjectedFaults), func(s nemesis.InjectedFault) bool { return s.Kind != nemesis.Byzantine }), nemesis.Forever)
	for i := range record.Trace {
		e := &record.Trace[i]
		crashed, crashOrRestart := trace.Get[bool](e, node.Crashed)
		line := counterexampleLine{time: e.Time}
		switch {
		case e.Layer != trace.Algorithm || e.Kind == trace.Send || traitors[e.Node]:
			continue
		case e.Forged:
			line.text = fmt.Sprintf("the traitor %v tells %v %s", names.Of(e.Msg.From), names.Of(e.Node), e.Text)
		case e.Kind == trace.Recv:
			line.level, line.text = levelDelivery, fmt.Sprintf("%v gets %s from %v", names.Of(e.Node), e.Text, names.Of(e.Msg.From))
		case crashed:
			line.text = formatCrashLine(e, record.InjectedFaults, names, losesUnsynced)
		case crashOrRestart:
			line.text = names.Of(e.Node) + " restarts"
		default:
			line.level, line.text = formatVariablesLine(e, names, roles)
		}
		lines = append(lines, line)
	}
	return lines
}

func formatCrashLine(e *trace.Event, strikes []nemesis.InjectedFault, names wire.Names, losesUnsynced bool) string {
	for _, s := range strikes {
		if s.Kind == nemesis.Disk && s.CrashesNodes() && s.AffectsNode(e.Node) && s.Start <= e.Time && e.Time < s.End {
			s.Nodes = []node.ID{e.Node}
			return s.Describe(0, names)
		}
	}
	if losesUnsynced {
		return names.Of(e.Node) + " crashes, and loses what it had not synced"
	}
	return names.Of(e.Node) + " crashes"
}

func formatVariablesLine(e *trace.Event, names wire.Names, roles []string) (detailLevel, string) {
	l := levelStateChange
	var changes []string
	for _, v := range e.Vars {
		switch on, isBool := v.Value.(bool); {
		case v.Name == node.Halted:
			changes = append(changes, "halts")
		case on:
			changes = append(changes, "is now "+v.Name)
			if slices.Contains(roles, v.Name) {
				l = levelRoleChange
			}
		case !isBool:
			changes = append(changes, fmt.Sprintf("has %s %v", v.Name, v.Value))
		}
	}
	if len(changes) == 0 {
		changes = append(changes, "is not "+e.Vars[0].Name)
	}
	return l, names.Of(e.Node) + " " + strings.Join(changes, " and ")
}

func countDeliveries(t trace.Trace) (sent, arrived int) {
	received := map[trace.MessageID]bool{}
	for i := range t {
		if e := &t[i]; e.Layer == trace.Algorithm && e.Kind == trace.Send {
			sent++
		} else if e.Layer == trace.Algorithm && e.Kind == trace.Recv {
			received[e.Msg] = true
		}
	}
	return sent, len(received)
}
