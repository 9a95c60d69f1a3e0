package nemesis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/squall/topology"
)

// A FaultType is a kind of fault, perhaps narrowed to one mode. Its text is as in "partition" or "partition/bridge".
type FaultType struct {
	Kind Kind
	Mode Mode
}

// UnmarshalText reads a variety in any letter case.
func (v *FaultType) UnmarshalText(text []byte) error {
	kind, mode, _ := strings.Cut(strings.ToLower(strings.TrimSpace(string(text))), "/")
	if err := v.Kind.UnmarshalText([]byte(kind)); err != nil {
		return err
	}
	v.Mode = Mode(mode)
	return validateName(kind+" mode", mode, toStrings(modesByKind[v.Kind]))
}

// GenerateAlternatingPlan returns a plan in the manner of Jepsen: each variety starts and
// stops by turns, about once an interval. Every one strikes at least once, and
// the run begins with none. The plan is cut off once it has more than limit faults.
func GenerateAlternatingPlan(seed uint64, varieties []FaultType, nodes int, heal, interval time.Duration, limit int) Plan {
	// The strength of a delay goes with the interval, and not with the length of the run.
	d := newPlanGenerator(seed, PlanOptions{NodeCount: nodes, FaultPhaseEnd: min(interval, heal)})
	traitor := topology.ID(d.IntN(nodes))
	about := func() time.Duration { return max(d.sampleUniform(interval/2, interval*3/2), timeGranularity) }
	var plan Plan
	for _, v := range varieties {
		calm := min(interval, heal/4)
		for start := d.sampleUniform(calm/2, calm); start < heal && len(plan) <= limit; {
			f := d.generateOfType(v, traitor)
			f.Start, f.Duration = start, min(about(), heal-start)
			plan, start = append(plan, f), start+f.Duration+about()
		}
	}
	slices.SortStableFunc(plan, func(a, b Fault) int { return cmp.Compare(a.Start, b.Start) })
	return plan
}

// generateOfType draws a fault, but not its time.
func (d *planGenerator) generateOfType(v FaultType, traitor topology.ID) Fault {
	f := d.generateFault(v.Kind)
	switch v.Kind {
	case Partition:
		// These are Maelstrom's shapes. A ring needs four nodes.
		shapes := []Fault{{Mode: Isolate, Target: One}, {Mode: Isolate, Target: Minority}, {Mode: Halves}, {Mode: Ring}}
		f = pickRandom(d, shapes[:min(max(d.NodeCount, 3), 4)])
		if v.Mode != "" {
			f.Target = ""
		}
	case Crash, Pause:
		f.Target = pickRandom(d, []string{One, One, Minority, Majority, All})
	case Byzantine:
		f.Mode, f.Nodes = pickRandom(d, modesByKind[Byzantine]), []topology.ID{traitor}
	default:
	}
	f.Kind, f.Mode = v.Kind, cmp.Or(v.Mode, f.Mode)
	switch f.Mode {
	case Bandwidth:
		f.Delay, f.BytesPerSecond = 0, 1000<<d.IntN(8)
	case Stall:
		f.Delay = 0
	case Slow:
		f.Delay = d.sampleLogUniform(d.FaultPhaseEnd/10, 3)
	}
	return f
}
