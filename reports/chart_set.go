package reports

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/squall/harness/compare"
	"example.com/squall/internal/plot"
)

// The size of a comparison's plots suits one column of a paper.
const (
	plotWidth, plotHeight = 380, 250
	// A sweep over many axes could otherwise make thousands of plots.
	maxSweeps = 12
)

// A chartSet is the plots of one comparison.
type chartSet struct {
	Load, Scaling, Distributions []Chart
	Minor                        []Chart // scaling curves that few readers need
	Incomplete                   bool
}

var primaryMetrics = []string{
	compare.Throughput, compare.Completion, compare.LatencyP50, compare.LatencyP99,
	compare.Messages, compare.MessageBytes, compare.Availability, compare.Recovery,
}

// PlotComparisons returns the plots that the page of these comparisons has.
func PlotComparisons(comparisons []*compare.Comparison) (figures []Chart) {
	for _, g := range buildChartSets(comparisons) {
		figures = slices.Concat(figures, g.Load, g.Scaling, g.Minor, g.Distributions)
	}
	return figures
}

func buildChartSets(comparisons []*compare.Comparison) []*chartSet {
	taken := map[string]int{}
	unfit := regexp.MustCompile(`[^a-z0-9]+`)
	return mapSlice(comparisons, func(c *compare.Comparison) *chartSet {
		g := newChartSet(c)
		for _, figures := range [][]Chart{g.Load, g.Scaling, g.Minor, g.Distributions} {
			for i := range figures {
				name := plot.TruncateText(c.Name, 40) + " " + plot.TruncateText(figures[i].Name, 100)
				name = strings.Trim(unfit.ReplaceAllString(strings.ToLower(name), "-"), "-")
				taken[name]++
				if taken[name] > 1 {
					name += fmt.Sprint("_", taken[name])
				}
				figures[i].Name = name
			}
		}
		return g
	})
}

func newChartSet(c *compare.Comparison) *chartSet {
	g := new(chartSet)
	first := func(all []sweep) []sweep {
		g.Incomplete = g.Incomplete || len(all) > maxSweeps
		return all[:min(len(all), maxSweeps)]
	}
	for _, s := range first(overlaySweeps(groupSweeps(c, findFirstAxis(c, slices.Concat([]string{"nodes", "rate"}, c.Axes)...)))) {
		for _, metric := range c.ListMetrics() {
			if figures := s.plotScaling(metric); slices.Contains(primaryMetrics, metric.Name) || slices.Contains(c.CustomMetrics, metric) {
				g.Scaling = append(g.Scaling, figures...)
			} else {
				g.Minor = append(g.Minor, figures...)
			}
		}
	}
	if load := findFirstAxis(c, "rate", "clients"); load != "" {
		for _, s := range first(overlaySweeps(groupSweeps(c, load))) {
			g.Load = slices.Concat(g.Load, s.plotLatencyByThroughput(c.GetMetric(compare.LatencyP50)), s.plotLatencyByThroughput(c.GetMetric(compare.LatencyP99)))
		}
	}
	// One variant is set against itself along the last axis; several, against each other at each point.
	within := ""
	if len(c.Variants) == 1 && len(c.Axes) > 0 {
		within = c.Axes[len(c.Axes)-1]
	}
	for _, s := range first(groupSweeps(c, within)) {
		g.Distributions = append(g.Distributions, s.plotLatencyDistribution()...)
	}
	return g
}

// findFirstAxis returns the first of these that was swept, or "".
func findFirstAxis(c *compare.Comparison, axes ...string) string {
	if i := slices.IndexFunc(axes, func(axis string) bool { return slices.Contains(c.Axes, axis) }); i >= 0 {
		return axes[i]
	}
	return ""
}
