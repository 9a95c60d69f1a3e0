package compare

import (
	"fmt"
	"testing"
)

// BenchmarkAlarms makes whole comparisons, one for each iteration, of a variant with itself and with one
// that is a fifth slower. In the simulator the same seeds would give the same figures and so never an
// alarm; here each side has seeds of its own, as if a harmless change had reshuffled every draw.
func BenchmarkAlarms(b *testing.B) {
	for _, target := range []struct{ name, settings, latency, slower, metric string }{
		// A sync takes a fixed time, so the messages must be a little more than a fifth slower.
		{"sim/raft", "impl=kv/raft nodes=3 duration=1s", "uniform:1ms", "uniform:1.23ms", LatencyP50},
		{"sim/lea", "impl=election/lea", "uniform:1ms", "uniform:1.2ms", Completion},
		{"udp/mutex", "impl=mutex/ricart-agrawala on=udp nodes=3 rate=100 duration=700ms", "1ms", "1.22ms", LatencyP50},
	} {
		b.Run(target.name, func(b *testing.B) {
			var trials, alarms, caught, unranked, slowdown float64
			for b.Loop() {
				var cells []Cell
				settings := target.settings + " seed=" + fmt.Sprint(1+1000*int(trials))
				if e := parseExperiment(b, settings); e.On == "udp" {
					for _, latency := range []string{target.latency, target.latency, target.slower} {
						e.Variants = append(e.Variants, Variant{Settings: parseExperiment(b, "latency="+latency).Settings})
					}
					cells = runComparison(b, e).Cells
				} else {
					for i, latency := range []string{target.latency, target.latency, target.slower} {
						e := parseExperiment(b, settings+" latency="+latency)
						*e.Seed += uint64(100 * i)
						cells = append(cells, runComparison(b, e).Cells...)
					}
				}
				trials++
				same, slower := newPairComparison(cells[0], cells[1]), newPairComparison(cells[0], cells[2])
				if hasAnyDifference(same) {
					alarms++
				}
				if change := slower.Cells[1].FindSummary(target.metric).Change; change == nil {
					unranked++
				} else {
					slowdown += *change.Relative
					if change.Outcome == Worse {
						caught++
					}
				}
			}
			b.ReportMetric(100*alarms/trials, "%-false-alarms")
			b.ReportMetric(100*caught/trials, "%-caught")
			b.ReportMetric(100*unranked/trials, "%-unranked")
			b.ReportMetric(100*slowdown/max(trials-unranked, 1), "%-slowdown")
		})
	}
}

// newPairComparison ranks two cells anew, as a comparison of their own.
func newPairComparison(cells ...Cell) *Comparison {
	c := &Comparison{Variants: []string{"a", "b"}}
	for i, cell := range cells {
		fresh := Cell{Variant: c.Variants[i], Mark: cell.Mark}
		for _, f := range cell.Summaries {
			fresh.Summaries = append(fresh.Summaries, MetricSummary{Metric: f.Metric, Samples: f.Samples, Summary: f.Summary})
		}
		c.Cells = append(c.Cells, fresh)
	}
	c.rankCells()
	return c
}
