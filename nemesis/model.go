package nemesis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/squall/topology"
)

// A Model declares the faults that an algorithm claims to survive. It gets
// those by default; a run with more is reported as outside the model.
type Model struct {
	Kinds []Kind
	// Faulty bounds the nodes that are down or traitors at once. Traitors, and
	// crashes with no restart, count for good. The zero bound allows all.
	Faulty Bound
	// Groups, if there are any, bound them in each part of the cluster too.
	Groups []Group
	// Damaged bounds the nodes whose disk is ever corrupt, full or fails to sync.
	Damaged Bound
	// Restarts says that a crashed node comes back, with what it had synced.
	Restarts bool
	// Exempt nodes, such as a coordinator, never crash or turn traitor.
	Exempt []topology.ID
	// MaxDelay, if set, is the algorithm's assumption that no message or timer
	// of a correct node is later than this.
	MaxDelay time.Duration

	// Roles are boolean variables that the nodes expose, such as "leader".
	// Faults can aim at a role, and start when a node takes it.
	Roles []string
	// Rules are the algorithm's own faults: the modes of the kind [Custom], in lower case.
	Rules map[Mode]Rule
	// Traitors are the algorithm's own modes of the kind [Byzantine].
	Traitors map[Mode]func(Plot) Traitor
	// Lies lets exploration enumerate what a traitor says.
	Lies Lies
}

// Net returns the faults that an algorithm survives by standing on a reliable
// link layer, followed by any others given.
func Net(others ...Kind) []Kind {
	return append([]Kind{Pause, Partition, Loss, Duplicate, Reorder, Latency}, others...)
}

// A Bound is a number of nodes that depends on the size of the cluster.
type Bound struct {
	Name string
	Of   func(n int) int
}

// The usual bounds.
var (
	UnderHalf   = Bound{"a minority", func(n int) int { return (n - 1) / 2 }}
	UnderAThird = Bound{"under a third", func(n int) int { return (n - 1) / 3 }}
	AllButOne   = Bound{"all but one", func(n int) int { return n - 1 }}
)

// AtMost returns the bound of k nodes, whatever the size.
func AtMost(k int) Bound {
	return Bound{fmt.Sprintf("at most %d", k), func(n int) int { return min(k, n) }}
}

// MaxFaulty returns how many of n nodes may be down or traitors at once.
func (m *Model) MaxFaulty(n int) int { return m.Faulty.evaluate(n) }

func (b Bound) evaluate(n int) int {
	if b.Of == nil {
		return n
	}
	return b.Of(n)
}

// HasKind reports whether the model includes a kind of fault.
func (m *Model) HasKind(kind Kind) bool { return slices.Contains(m.Kinds, kind) }

// ComputeFaultEnd returns when a fault that begins at its Start is over, in a run that heals at heal.
func (m *Model) ComputeFaultEnd(f *Fault, heal time.Duration) time.Duration {
	switch {
	case f.Duration > 0:
		return f.Start + min(f.Duration, heal-f.Start)
	case f.Kind == Byzantine, f.CrashesNodes() && m.HasKind(Crash) && !m.Restarts:
		return Forever
	default:
		return heal
	}
}

// FindFaultyNodes returns the nodes that, at the given time, are down or have ever been traitors.
func FindFaultyNodes(strikes []InjectedFault, at time.Duration) map[topology.ID]bool {
	faulty := map[topology.ID]bool{}
	for _, s := range strikes {
		if s.Start <= at && (s.Kind == Byzantine || s.CrashesNodes() && (at < s.End || s.End == Forever)) {
			for _, id := range s.Nodes {
				faulty[id] = true
			}
		}
	}
	return faulty
}

func findDamagedNodes(strikes []InjectedFault) map[topology.ID]bool {
	nodes := map[topology.ID]bool{}
	for _, s := range strikes {
		for _, id := range s.Nodes {
			if s.DamagesDisk() {
				nodes[id] = true
			}
		}
	}
	return nodes
}

// FindViolation returns how the strikes on a cluster of n nodes go beyond the model, or "" if they do not.
func (m *Model) FindViolation(strikes []InjectedFault, n int) string {
	for _, s := range strikes {
		if !m.HasKind(s.Kind) {
			return fmt.Sprintf("it does not claim to survive %s faults", s.Kind)
		}
		if count := len(findDamagedNodes(strikes)); s.DamagesDisk() && count > m.Damaged.evaluate(n) {
			return fmt.Sprintf("%d of %d disks were damaged, and it claims to survive %d", count, n, m.Damaged.evaluate(n))
		}
		if !s.CrashesNodes() && s.Kind != Byzantine {
			if m.MaxDelay > 0 && s.Delay > m.MaxDelay {
				return fmt.Sprintf("it assumes delays of at most %v", m.MaxDelay)
			}
			continue
		}
		if slices.ContainsFunc(m.Exempt, s.AffectsNode) {
			return fmt.Sprintf("it assumes that %s stay correct", topology.FormatIDs(m.Exempt))
		}
		if s.CrashesNodes() && !m.Restarts && s.End != Forever {
			return "it assumes that crashed nodes stay down"
		}
		if breach := m.findGroupViolation(FindFaultyNodes(strikes, s.Start)); breach != "" {
			return breach
		}
		if count := len(FindFaultyNodes(strikes, s.Start)); count > m.MaxFaulty(n) {
			return fmt.Sprintf("%d of %d nodes were faulty, and it claims to survive %d", count, n, m.MaxFaulty(n))
		}
	}
	return ""
}

// String words the model in one line.
func (m Model) String() string {
	var parts []string
	kinds := m.Kinds
	if !slices.ContainsFunc(Net(), func(k Kind) bool { return !m.HasKind(k) }) {
		parts = append(parts, "net")
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(k Kind) bool { return slices.Contains(Net(), k) })
	}
	for _, kind := range kinds {
		text := string(kind)
		if kind == Crash && m.Restarts {
			text += " with restart"
		}
		if (kind == Crash || kind == Byzantine) && m.Faulty.Name != "" {
			text += " (" + m.Faulty.Name + ")"
		}
		if kind == Disk && m.Damaged.Name != "" {
			text += " (damage on " + m.Damaged.Name + ")"
		}
		parts = append(parts, text)
	}
	if len(m.Exempt) > 0 {
		parts = append(parts, topology.FormatIDs(m.Exempt)+" exempt")
	}
	if m.MaxDelay > 0 {
		parts = append(parts, fmt.Sprintf("delay under %v", m.MaxDelay))
	}
	if len(parts) == 0 {
		return "no faults"
	}
	return strings.Join(parts, "; ")
}
