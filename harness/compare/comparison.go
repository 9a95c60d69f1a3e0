// Package compare measures variants of one workload side by side, and says
// which differences between them are beyond chance.
package compare

import (
	"slices"
	"strings"

	"example.com/squall/checkers"
)

// A Comparison is the result of an experiment.
type Comparison struct {
	Name     string `json:"name"`
	Workload string `json:"workload"`
	On       string `json:"on"`
	// Every cell was run Count times, with the seeds from Seed upward.
	Seed  uint64 `json:"seed"`
	Count int    `json:"count"`

	// Variants holds their labels. Axes names the settings that were swept, such as "nodes" or "rate".
	Variants []string `json:"variants"`
	Axes     []string `json:"axes"`
	// CustomMetrics are those that the workload and the algorithms bring.
	CustomMetrics []Metric `json:"own_metrics,omitempty"`
	// Cells has each variant at each point of the sweep: point by point, with the last axis changing fastest.
	Cells []Cell `json:"cells"`

	// Tests is how many tests of a difference were made, and corrected for.
	Tests int `json:"tests"`
	// Conclusion says which variant wins at what.
	Conclusion string `json:"conclusion"`
	// Verdict is the worst of the cells' judgements.
	Verdict  checkers.Verdict `json:"verdict"`
	Warnings []string         `json:"warnings,omitempty"`
}

// A Cell is one variant at one point of the sweep.
type Cell struct {
	Variant string `json:"variant"`
	Impl    string `json:"impl"`
	Nodes   int    `json:"nodes"`
	Point   Point  `json:"point"`

	// Verdict is the worst of its runs'.
	Verdict checkers.Verdict `json:"verdict"`
	// ExpectsFailure says that it is a flawed variant in a suite, whose failure is no surprise.
	ExpectsFailure bool `json:"expected,omitempty"`
	// Mark, if set, keeps the cell out of every ranking. Why explains it.
	Mark        ExclusionReason `json:"mark,omitempty"`
	Explanation string          `json:"why,omitempty"`
	// Dir is where a run that failed is stored.
	Dir string `json:"dir,omitempty"`
	// Notes are what a reader should know about figures that are ranked all the same.
	Notes []string `json:"notes,omitempty"`

	// Overloaded says that it served under nine in ten of the operations that were due.
	Overloaded bool `json:"overloaded,omitempty"`
	// UnderFaults says that its runs had faults, which may be why.
	UnderFaults bool `json:"under_faults,omitempty"`

	// Summaries are in the order of [Comparison.ListMetrics], without those that do not apply.
	Summaries []MetricSummary `json:"figures"`
	// Latency is the distribution over all its runs, in rising order. It is empty for a workload without clients.
	Latency []Quantile `json:"latency,omitempty"`
	// Usage is what each node cost.
	Usage []NodeUsage `json:"usage,omitempty"`
}

// Name returns the variant and its point, as in "kv/raft nodes=5".
func (c *Cell) Name() string { return strings.TrimSpace(c.Variant + " " + c.Point.String()) }

// Judgement returns what the cell counts for in the comparison's verdict.
func (c *Cell) Judgement() checkers.Verdict {
	if c.ExpectsFailure {
		return checkers.Pass
	}
	return c.Verdict
}

// FindSummary returns the cell's figure for the metric of that name, or nil.
func (c *Cell) FindSummary(metric string) *MetricSummary {
	if i := slices.IndexFunc(c.Summaries, func(f MetricSummary) bool { return f.Metric == metric }); i >= 0 {
		return &c.Summaries[i]
	}
	return nil
}

// An ExclusionReason is a reason not to rank a cell.
type ExclusionReason string

// The marks.
const (
	Unsafe    ExclusionReason = "unsafe"    // a run failed a check of safety, or a node panicked
	Stuck     ExclusionReason = "stuck"     // a run did not finish after it healed
	Unchecked ExclusionReason = "unchecked" // the checks could not decide on a run
	Flawed    ExclusionReason = "flawed"    // it is known to be wrong, though these runs did not show it
	Saturated ExclusionReason = "saturated" // a real run used up the machine, and so measured that
)

// A Point has a setting for each axis of the sweep.
type Point []Setting

// A Setting is one value on one axis.
type Setting struct {
	Axis  string `json:"axis"`
	Value string `json:"value"`
	// Number places the value on a scale, if it has one. A delay is in seconds, and a size in bytes.
	Number *float64 `json:"number,omitempty"`
}

// String returns the settings as in "nodes=5 rate=1000".
func (p Point) String() string {
	var words []string
	for _, s := range p {
		words = append(words, strings.TrimPrefix(s.Axis, optionPrefix)+"="+s.Value)
	}
	return strings.Join(words, " ")
}

// A MetricSummary is one metric of one cell, in the metric's unit.
type MetricSummary struct {
	Metric string `json:"metric"`
	// Samples has a value for each run to which the metric applied, in the order of their seeds.
	Samples []float64 `json:"samples"`
	Summary
	TheoreticalCost *TheoreticalCost `json:"textbook,omitempty"`
	// Change is nil for the cell that others are set against, and for one that is not ranked.
	Change *Change `json:"change,omitempty"`
	// Best says that it is clearly better than that of every rival, and by over 1%.
	Best bool `json:"best,omitempty"`
}

// A Summary is a median, and an interval that holds the true one with the given confidence.
// Samples too few for 95% give their whole range, and the confidence of that.
type Summary struct {
	Median     float64 `json:"median"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
	Confidence float64 `json:"confidence"`
}

// A TheoreticalCost cost is a formula, and the least and the most that it gives for the cell's size.
type TheoreticalCost struct {
	Formula string  `json:"formula"`
	Min     float64 `json:"least"`
	Max     float64 `json:"most"`
}

// A Change sets one median against another.
type Change struct {
	Against string `json:"against"`
	// Relative is 0.2 for a median that is 20% higher. It is nil if the other is 0.
	Relative *float64 `json:"relative"`
	// P is corrected for the number of tests.
	P       float64 `json:"p"`
	Outcome Outcome `json:"outcome"`
}

// An Outcome is what a test of a difference found.
type Outcome string

// The outcomes.
const (
	Better        Outcome = "better"
	Worse         Outcome = "worse"
	Differs       Outcome = "differs" // clearly, in a metric or along an axis that has no better direction
	Unclear       Outcome = "no clear difference"
	TooFewSamples Outcome = "too few samples"
)

// A Quantile says that this share of the operations took at most so long.
type Quantile struct {
	Fraction float64 `json:"share"`
	Seconds  float64 `json:"latency_seconds"`
}

// NodeUsage is what one node cost: medians over the cell's runs.
type NodeUsage struct {
	Node string `json:"node"`
	// MessageFraction is its part of all the messages that nodes sent and received.
	MessageFraction float64 `json:"share"`
	CPUSeconds      float64 `json:"cpu_seconds"`
	PeakBytes       float64 `json:"peak_memory_bytes,omitempty"` // only real nodes have it
}
