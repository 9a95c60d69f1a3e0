package compare

import (
	"slices"
	"strings"

	"example.com/squall/harness"
)

// A Metric is something that is measured in each run.
type Metric struct {
	Name  string `json:"name"`  // in JSON and CSV
	Title string `json:"title"` // for people
	Unit  Unit   `json:"unit"`
	// Better is +1 if more is better, -1 if less is, and 0 if the metric is never ranked.
	Better int `json:"better"`
	// Benchmark is its unit in Go benchmark text.
	Benchmark string `json:"benchmark"`
}

// A Unit is what a metric counts.
type Unit string

// The units.
const (
	Seconds   Unit = "s"
	Bytes     Unit = "B"
	PerSecond Unit = "/s"
	Fraction  Unit = "share" // from 0 to 1
	Count     Unit = ""
)

// The names of the metrics. In a workload without clients, the whole run is the one operation.
const (
	Throughput          = "throughput"
	Completion          = "completion_seconds"
	LatencyP50          = "latency_p50_seconds"
	LatencyP99          = "latency_p99_seconds"
	LatencyP999         = "latency_p999_seconds"
	FirstSuccess        = "first_success_seconds"
	Messages            = "messages"
	MessageBytes        = "bytes"
	LinkMessages        = "link_messages"
	LinkBytes           = "link_bytes"
	Chain               = "chain"
	BusiestNodeFraction = "busiest_share"
	Availability        = "availability"
	Recovery            = "recovery_seconds"
	CPU                 = "cpu_seconds"
	Memory              = "peak_memory_bytes"
)

var builtInMetrics = []Metric{
	{Throughput, "throughput", PerSecond, +1, "ops/s"},
	{Completion, "time to finish", Seconds, -1, "finish-sec"},
	{LatencyP50, "median latency", Seconds, -1, "p50-sec"},
	{LatencyP99, "p99 latency", Seconds, -1, "p99-sec"},
	{LatencyP999, "p99.9 latency", Seconds, -1, "p99.9-sec"},
	{FirstSuccess, "time to first success", Seconds, -1, "first-sec"},
	{Messages, "messages/op", Count, -1, "msgs/op"},
	{MessageBytes, "bytes/op", Bytes, -1, "msg-B/op"},
	{LinkMessages, "link messages/op", Count, -1, "link-msgs/op"},
	{LinkBytes, "link bytes/op", Bytes, -1, "link-B/op"},
	{Chain, "causal chain", Count, -1, "hops"},
	{BusiestNodeFraction, "busiest node's share", Fraction, 0, "busiest-share"},
	{Availability, "availability in faults", Fraction, +1, "available-share"},
	{Recovery, "time to recover", Seconds, -1, "recover-sec"},
	{CPU, "CPU/op", Seconds, -1, "cpu-sec/op"},
	{Memory, "peak memory", Bytes, -1, "peak-B"},
}

// ListMetrics lists those of the comparison in the order of a report: its algorithms' own, and then those built in.
func (c *Comparison) ListMetrics() []Metric { return slices.Concat(c.CustomMetrics, builtInMetrics) }

// GetMetric returns the metric of a figure.
func (c *Comparison) GetMetric(name string) Metric {
	all := c.ListMetrics()
	return all[slices.IndexFunc(all, matchMetricName(name))]
}

func matchMetricName(name string) func(Metric) bool {
	return func(m Metric) bool { return m.Name == name }
}

// addCustomMetrics adds a metric for each of the algorithm's own figures. One with the name of a built-in metric gives that its values.
func (c *Comparison) addCustomMetrics(a *harness.Algorithm) {
	for _, f := range a.ListCustomMetrics() {
		if slices.ContainsFunc(c.ListMetrics(), matchMetricName(f.Name)) {
			continue
		}
		ending := f.Name[strings.LastIndex(f.Name, "_")+1:]
		unit := map[string]Unit{"seconds": Seconds, "bytes": Bytes, "share": Fraction}[ending]
		benchmark := strings.NewReplacer("_seconds", "-sec", "_bytes", "-B", "_", "-").Replace(f.Name)
		c.CustomMetrics = append(c.CustomMetrics, Metric{f.Name, f.Title, unit, f.Better, benchmark})
	}
}
