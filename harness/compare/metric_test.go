package compare

import (
	"strings"
	"testing"
)

func TestCustomMetricsAreMeasuredAndRanked(t *testing.T) {
	c, err := parseExperiment(t, "impl=echo nodes=1,2 on=sim count=8 duration=100ms").Run(t.Context(), testbed, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, cell := range c.Cells {
		if f := cell.FindSummary("size_bytes"); f == nil || f.Median != float64(cell.Nodes) || cell.FindSummary("undefined") != nil {
			t.Errorf("%s has %+v", cell.Name(), cell.Summaries)
		}
	}
	if m := c.GetMetric("size_bytes"); m.Unit != Bytes || m.Benchmark != "size-B" || !strings.Contains(c.Conclusion, "size") {
		t.Errorf("the metric is %+v, and the conclusion %q", m, c.Conclusion)
	}
}
