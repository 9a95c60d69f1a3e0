package harness

import (
	"fmt"
	"slices"

	"example.com/squall/cluster"
	"example.com/squall/nemesis"
)

// A FaultOutcome is what became of one fault of the plan.
type FaultOutcome struct {
	Kind       nemesis.Kind `json:"kind"`
	Mode       nemesis.Mode `json:"mode,omitempty"`
	TookEffect bool         `json:"took_effect"`
	// Note says what the fault did or, if it took no effect, why not.
	Note  string   `json:"note"`
	Start *float64 `json:"start_seconds,omitempty"` // if it started
	End   *float64 `json:"end_seconds,omitempty"`   // if it was to end

	isGenerated bool
}

func (r *run) listFaultOutcomes(record *cluster.Record) []FaultOutcome {
	outcomes := make([]FaultOutcome, len(r.Plan))
	for i := range r.Plan {
		f := &r.Plan[i]
		outcomes[i] = FaultOutcome{Kind: f.Kind, Mode: f.EffectiveMode(), isGenerated: f.Generated}
		switch {
		case f.Start > record.Elapsed:
			outcomes[i].Note = "skipped, as the run was over"
		case f.HasTrigger():
			outcomes[i].Note = "skipped, as its cue never came or no node could be hit"
		default:
			outcomes[i].Note = "skipped, as no node could be hit"
		}
	}
	for i := range record.InjectedFaults {
		s := &record.InjectedFaults[i]
		o := &outcomes[s.PlanIndex]
		o.TookEffect, o.Start = slices.Contains(record.EffectiveFaults, s.Index), new(s.Start.Seconds())
		if s.End != nemesis.Forever {
			o.End = new(s.End.Seconds())
		}
		o.Note = ""
		if !o.TookEffect {
			o.Note = fmt.Sprintf("without effect, as %s", explainNoEffect(s))
		}
	}
	return outcomes
}

func explainNoEffect(s *nemesis.InjectedFault) string {
	switch s.Kind {
	case nemesis.Crash:
		return "its nodes were not running"
	case nemesis.Pause:
		return "its nodes were down or had nothing to do"
	case nemesis.Disk:
		return "its nodes were not running, or did not use their disks"
	case nemesis.Clock:
		return "its nodes did not use their clocks"
	case nemesis.Byzantine:
		return "no lie reached a correct node"
	default:
		return "it met no message"
	}
}
