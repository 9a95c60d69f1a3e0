package harness

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"example.com/squall/cluster"
	"example.com/squall/workloads"
)

// ListCustomMetrics returns the workload's own figures, and then the algorithm's.
func (a *Algorithm) ListCustomMetrics() []workloads.Figure {
	return slices.Concat(a.Workload.Figures, a.Figures)
}

var metricNamePattern = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func isMetricInvalid(f workloads.Figure) bool {
	return !metricNamePattern.MatchString(f.Name) || f.Title == "" || f.Of == nil || f.Better < -1 || f.Better > 1
}

// computeCustomMetrics returns those that apply to the run, by name.
func (r *run) computeCustomMetrics(record *cluster.Record) (values map[string]float64, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a figure of %s panicked: %v", r.Impl, cause)
		}
	}()
	values = map[string]float64{}
	run := r.buildCheckInput(record)
	for _, f := range r.algorithm.ListCustomMetrics() {
		if value, applies := f.Of(run); applies && !math.IsNaN(value) && !math.IsInf(value, 0) {
			values[f.Name] = value
		}
	}
	return values, nil
}
