package txn

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/squall/history"
)

// These keep a witness short enough to read.
const (
	maxListedHops  = 12
	maxListedSteps = 8
)

// A witnessFormatter calls transactions T1, T2 and so on as it mentions them.
type witnessFormatter struct {
	*checker
	mentioned []int32
}

func (c *checker) newWitnessFormatter() *witnessFormatter { return &witnessFormatter{checker: c} }

// formatTransactionName names a step's transaction.
func (s *witnessFormatter) formatTransactionName(step int32) string {
	txn := s.steps[step].txn
	if !slices.Contains(s.mentioned, txn) {
		s.mentioned = append(s.mentioned, txn)
	}
	return fmt.Sprintf("T%d", slices.Index(s.mentioned, txn)+1)
}

// formatStep returns a clause such as "T1 appended 3 to key 7".
func (s *witnessFormatter) formatStep(step int32) string {
	format := "%s read %s from key %s"
	if s.steps[step].isWrite {
		format = [...]string{ListAppend: "%s appended %s to key %s", RWRegister: "%s wrote %s to key %s"}[s.model]
	}
	return fmt.Sprintf(format, s.formatTransactionName(step), s.steps[step].value.Truncated(), s.keys[s.steps[step].key].Truncated())
}

// formatTransactionList lists the transactions that were mentioned, with a line break before each.
func (s *witnessFormatter) formatTransactionList() string {
	var text strings.Builder
	for i, txn := range s.mentioned {
		t := &s.txns[txn]
		var steps []string
		for _, step := range s.steps[t.first:min(t.end, t.first+maxListedSteps)] {
			f := "r"
			if step.isWrite {
				f = s.model.getWriteName()
			}
			steps = append(steps, f+" "+s.keys[step.key].Truncated()+" "+step.value.Truncated())
		}
		if more := t.end - t.first - maxListedSteps; more > 0 {
			steps = append(steps, fmt.Sprintf("and %d more", more))
		}
		fmt.Fprintf(&text, "\n  T%d (%s): %s", i+1, s.formatLocation(t), strings.Join(steps, ", "))
	}
	return text.String()
}

func (s *witnessFormatter) formatLocation(t *transaction) string {
	call := &s.h[t.op.Call]
	outcome := [...]string{history.Fail: ", failed", history.Info: ", outcome unknown"}[t.outcome]
	if call.Line == 0 {
		return fmt.Sprintf("client %d, called at %v%s", call.Process, call.Time.Round(time.Microsecond), outcome)
	}
	return fmt.Sprintf("process %d, line %d%s", call.Process, s.h[max(t.op.Call, t.op.Completion)].Line, outcome)
}

// reportAnomaly notes an anomaly whose witness has a clause for each of the steps.
func (c *checker) reportAnomaly(name string, breaks Level, format string, steps ...int32) {
	c.recordAnomaly(name, breaks, func(story *witnessFormatter) string {
		var clauses []any
		for _, step := range steps {
			clauses = append(clauses, story.formatStep(step))
		}
		return fmt.Sprintf(format, clauses...) + story.formatTransactionList()
	})
}

// classifyCycle names a cycle that this level forbids and no weaker one does.
func classifyCycle(cycle []hop, level Level) string {
	var count [fromAuxiliary]int
	adjacent := false
	for i, h := range cycle {
		count[h[0].kind]++
		adjacent = adjacent || h[0].kind == rw && cycle[(i+1)%len(cycle)][0].kind == rw
	}
	name := "G0"
	switch {
	case adjacent:
		name = "G2"
	case count[rw] > 1:
		name = "G-nonadjacent"
	case count[rw] == 1 || level == SnapshotIsolation: // there, a ww edge is inferred because its reverse would close a G-single
		name = "G-single"
	case count[wr] > 0 || level == ReadCommitted:
		name = "G1c"
	}
	if level == StrictSerializable {
		name += "-realtime"
	}
	return name
}

func (c *checker) explainCycle(story *witnessFormatter, cycle []hop, shortest bool) string {
	text := fmt.Sprintf("%d transactions must each come before the next, in a circle", len(cycle))
	if !shortest {
		text += " (there may be a shorter one)"
	}
	text += story.formatCycle(cycle, "\n  ")
	return text + story.formatTransactionList()
}

// formatCycle gives each hop a line.
func (s *witnessFormatter) formatCycle(cycle []hop, indent string) string {
	shown := cycle[:min(len(cycle), maxListedHops)]
	for _, h := range shown {
		s.formatTransactionName(h[0].from)
	}
	var text strings.Builder
	for _, h := range shown {
		fmt.Fprintf(&text, "%s%s before %s: %s", indent, s.formatTransactionName(h[0].from), s.formatTransactionName(h[len(h)-1].to), s.explainHop(h))
	}
	if more := len(cycle) - len(shown); more > 0 {
		fmt.Fprintf(&text, "%sand %d more, back to %s", indent, more, s.formatTransactionName(cycle[0][0].from))
	}
	return text.String()
}

// explainUnorderableWrites says why neither of two chains can come before the other.
func (c *checker) explainUnorderableWrites(story *witnessFormatter, a, b *versionChain, aFirst, bFirst *refutation) string {
	var text strings.Builder
	text.WriteString(story.formatStep(a.head) + " and " + story.formatStep(b.head) + ", and neither can have been first")
	for i, r := range []*refutation{aFirst, bFirst} {
		fmt.Fprintf(&text, "\n  if T%d was, ", i+1)
		if r.cycle == nil {
			text.WriteString("every order of the other writes closes a circle")
		} else {
			text.WriteString("there is a circle:" + story.formatCycle(splitIntoHops(r.cycle), "\n    "))
		}
	}
	if cycles := collectCycles(slices.Concat(aFirst.parts, bFirst.parts)); len(cycles) > 0 {
		var through []string
		for _, e := range slices.Concat(cycles...) {
			if e.kind != fromAuxiliary && len(story.mentioned) < 2*maxListedHops && !slices.Contains(through, story.formatTransactionName(e.from)) {
				through = append(through, story.formatTransactionName(e.from))
			}
		}
		fmt.Fprintf(&text, "\n  this rests on the circles that other orders of writes would close, %d in all", len(cycles))
		if len(through) > 0 {
			text.WriteString("; on them are " + strings.Join(through, ", "))
		}
	}
	return text.String() + story.formatTransactionList()
}

// collectCycles returns the cycles that some refutations are built from.
func collectCycles(open []*refutation) (cycles [][]edge) {
	for seen := map[*refutation]bool{}; len(open) > 0; open = open[1:] {
		if r := open[0]; !seen[r] {
			seen[r], open = true, append(open, r.parts...)
			if r.cycle != nil {
				cycles = append(cycles, r.cycle)
			}
		}
	}
	return cycles
}

// explainHop gives the reason for one hop.
func (s *witnessFormatter) explainHop(h hop) string {
	first, last := h[0], h[len(h)-1]
	from, to := first.from, last.to
	switch {
	case last.level == StrictSerializable && s.getTransaction(from).outcome == history.OK && s.getTransaction(from).op.Completion < s.getTransaction(to).op.Call:
		return s.formatTransactionName(from) + " ended before " + s.formatTransactionName(to) + " began"
	case first.kind == wr:
		return s.formatStep(from) + ", and " + s.formatStep(to)
	case s.model == RWRegister:
		return s.formatStep(from) + ", and " + s.formatStep(to) + " later" + s.explainWriteOrder(from, last)
	case first.kind == rw:
		return s.formatStep(from) + ", and did not see that " + s.formatStep(to)
	case !s.steps[from].isWrite:
		return s.formatStep(from) + " and appended to that, and did not see that " + s.formatStep(to)
	case first.witnessRead != none:
		return s.formatStep(from) + ", and " + s.formatStep(to) + " later, since " + s.formatStep(first.witnessRead)
	}
	return s.formatStep(from) + ", and " + s.formatStep(to) + " after it"
}

// explainWriteOrder says how the write that an edge leads to is known to follow a state of a register.
func (s *witnessFormatter) explainWriteOrder(from int32, last edge) string {
	switch {
	case last.chosen:
		return ""
	case last.kind == rw:
		return ", having read the same"
	case last.kind == ww && s.steps[last.witnessRead].next == last.to:
		return ", having read " + s.steps[last.witnessRead].value.Truncated()
	case last.kind == ww:
		return ", since " + s.formatTransactionName(from) + " went on to read " + s.steps[last.witnessRead].value.Truncated()
	}
	earlier, later := s.chainOf[from], s.chainOf[last.to]
	switch {
	case last.level == StrictSerializable:
		return ", since " + s.formatStep(s.chains[earlier].firstEnded) + " and ended, and only then " + s.formatStep(s.chains[later].lastBegan)
	case last.witnessRead != none:
		seen := s.getTransaction(s.writers[s.steps[last.witnessRead].key][s.steps[last.witnessRead].value])
		return ", since " + s.formatStep(s.findStepInChain(seen, earlier)) + ", and " + s.formatStep(last.witnessRead) + " and so saw all of " + s.formatTransactionName(seen.first) +
			", and " + s.formatStep(s.findStepInChain(s.getTransaction(last.witnessRead), later))
	case s.steps[from].value.IsNull():
		return ""
	}
	return ", since an unbroken run of updates leads from the key's initial state to " + s.steps[from].value.Truncated()
}

// findStepInChain returns a transaction's first step in a chain.
func (s *witnessFormatter) findStepInChain(t *transaction, chain int32) int32 {
	return t.first + int32(slices.Index(s.chainOf[t.first:t.end], chain))
}
