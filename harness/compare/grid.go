package compare

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
)

// Limits of an experiment.
const (
	maxCount    = 1000
	maxCells    = 1000
	maxVariants = 32
)

// Defaults of an experiment.
const (
	defaultCount = 10
	// A small run without clients is one operation and not the average of many, so it is noisy, and quick.
	oneShotCount, oneShotNodes = 100, 10
	defaultSeed                = 1
	// With this many clients a request seldom waits for its own client, so the load does not ease when the nodes slow down.
	defaultClients = 100
	// tailOperations are enough for a 99.9th percentile, once the warm-up is taken off.
	tailOperations      = 1200
	maxExtendedDuration = time.Minute
)

// A grid is an experiment that is checked, and laid out as cells.
type grid struct {
	*Experiment
	testbed     *harness.Testbed
	variants    []Variant
	algorithms  []*harness.Algorithm // by variant
	axes        []axis
	variantAxes [][]axis // by variant

	result Comparison
	cells  []*cell
}

// A cell is a [Cell] while it is being measured.
type cell struct {
	Cell
	variant  int
	scenario harness.Scenario
	resolved harness.ResolvedScenario
	// planSource is the variant that assumes most, of those at this point that ask for the same faults. Its plans are this one's too.
	planSource *cell
	runAggregate
}

// Validate returns the error that running the experiment would give before anything starts.
func (e *Experiment) Validate(t *harness.Testbed) error {
	_, err := e.buildGrid(t)
	return err
}

func (e *Experiment) buildGrid(t *harness.Testbed) (*grid, error) {
	g := &grid{Experiment: e, testbed: t}
	g.result = Comparison{
		On: strings.ToLower(cmp.Or(e.On, harness.Sim)), Axes: []string{},
		Count: *cmp.Or(e.Count, new(defaultCount)), Seed: *cmp.Or(e.Seed, new(uint64(defaultSeed))),
	}
	if g.result.Count < 1 || g.result.Count > maxCount {
		return nil, e.newKeyError(noVariant, "count", fmt.Errorf("must be from 1 to %d", maxCount))
	}
	for _, step := range []func() error{g.findVariants, g.findAxes, g.assignLabels, g.buildCells} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if e.Count == nil && !slices.ContainsFunc(g.cells, func(c *cell) bool { return c.resolved.Rate > 0 || c.Nodes > oneShotNodes }) {
		g.result.Count = oneShotCount
	}
	g.result.Workload = g.algorithms[0].Workload.Name
	g.result.Name = cmp.Or(e.Name, g.result.Workload)
	return g, nil
}

func (g *grid) findVariants() error {
	g.variants = slices.Clone(g.Variants)
	switch {
	case len(g.Variants) == 0 && len(g.Impl) == 0:
		return g.newKeyError(noVariant, "impl", errors.New("no algorithm is named; give impl, or variants"))
	case len(g.Variants) == 0:
		for _, name := range g.Impl {
			g.variants = append(g.variants, Variant{Impl: name})
		}
	case len(g.Impl) > 1:
		return g.newKeyError(noVariant, "impl", errors.New("must name one algorithm when there are variants; give each variant its own"))
	}
	if len(g.variants) > maxVariants {
		return g.newKeyError(noVariant, "variants", fmt.Errorf("there are %d variants, over the limit of %d", len(g.variants), maxVariants))
	}
	for i, v := range g.variants {
		a, err := g.testbed.Algorithm(cmp.Or(v.Impl, strings.Join(g.Impl, "")))
		if err != nil {
			return g.newKeyError(i, "impl", err)
		}
		g.algorithms = append(g.algorithms, a)
		if a.Workload.Name != g.algorithms[0].Workload.Name {
			first := g.algorithms[0]
			return g.newKeyError(i, "impl", fmt.Errorf("%s and %s have different workloads (%s and %s), so their figures cannot be compared",
				first.Name, a.Name, first.Workload.Name, a.Workload.Name))
		}
	}
	return nil
}

func (g *grid) buildValidatedAxes(variant int, s *Settings, algorithms []*harness.Algorithm) ([]axis, error) {
	if err := loadNetworks(s.Network, filepath.Dir(g.file)); err != nil {
		return nil, g.newKeyError(variant, "network", err)
	}
	if err := loadDisks(s.Disk, filepath.Dir(g.file)); err != nil {
		return nil, g.newKeyError(variant, "disk", err)
	}
	if len(s.Plan) > 0 && len(s.Faults) > 0 {
		return nil, g.newKeyError(variant, "faults", errors.New("must be left out when there is a plan"))
	}
	axes := s.buildAxes(algorithms)
	for _, a := range axes {
		if len(a.values) > maxCells {
			return nil, g.newKeyError(variant, a.key, fmt.Errorf("has more than %d values", maxCells))
		}
		if err := a.validateValues(); err != nil {
			return nil, g.newKeyError(variant, a.key, err)
		}
	}
	return axes, nil
}

func (g *grid) findAxes() (err error) {
	if g.axes, err = g.buildValidatedAxes(noVariant, &g.Settings, g.algorithms); err != nil {
		return err
	}
	cells := len(g.variants)
	for _, a := range g.axes {
		cells *= len(a.values)
		if cells > maxCells {
			return g.newKeyError(noVariant, a.key, fmt.Errorf("the variants times the points of the sweep come to over %d", maxCells))
		} else if len(a.values) > 1 {
			g.result.Axes = append(g.result.Axes, a.key)
		}
	}
	for i := range g.variants {
		own, err := g.buildValidatedAxes(i, &g.variants[i].Settings, g.algorithms[i:i+1])
		if err != nil {
			return err
		}
		for _, a := range own {
			if len(a.values) > 1 {
				return g.newKeyError(i, a.key, errors.New("a variant takes one value; put a list outside the variants to sweep it"))
			} else if slices.Contains(g.result.Axes, a.key) {
				return g.newKeyError(i, a.key, errors.New("is swept, so a variant cannot have its own"))
			}
		}
		if len(g.variants[i].Plan) > 0 && slices.Contains(g.result.Axes, "faults") {
			return g.newKeyError(i, "plan", errors.New("faults are swept, so a variant cannot have its own"))
		}
		g.variantAxes = append(g.variantAxes, own)
	}
	return nil
}

// assignLabels names a variant that has no label after its algorithm and its own settings.
func (g *grid) assignLabels() error {
	for i, v := range g.variants {
		if v.Label != "" && slices.Contains(g.result.Variants, v.Label) {
			return g.newKeyError(i, "label", fmt.Errorf("there is already a variant %q", v.Label))
		}
		var own Point
		for _, a := range g.variantAxes[i] {
			own = append(own, a.values[0].Setting)
		}
		label := cmp.Or(v.Label, strings.TrimSpace(g.algorithms[i].Name+" "+own.String()))
		for base, n := label, 2; slices.Contains(g.result.Variants, label); n++ {
			label = fmt.Sprintf("%s (%d)", base, n)
		}
		g.result.Variants = append(g.result.Variants, label)
	}
	return nil
}

func (g *grid) buildCells() error {
	points := [][]axisValue{nil}
	for _, a := range g.axes {
		var longer [][]axisValue
		for _, point := range points {
			for _, v := range a.values {
				longer = append(longer, append(slices.Clip(point), v))
			}
		}
		points = longer
	}
	for _, point := range points {
		var rivals []*cell
		for i := range g.variants {
			rivals = append(rivals, g.newCell(i, point))
		}
		if err := g.equalizeScenarios(rivals); err != nil {
			return err
		}
		g.cells = append(g.cells, rivals...)
	}
	return nil
}

func (g *grid) newCell(variant int, point []axisValue) *cell {
	a := g.algorithms[variant]
	c := &cell{Variant: g.result.Variants[variant], Impl: a.Name, Point: Point{}, variant: variant}
	s := &c.scenario
	*s = harness.Scenario{
		Impl: a.Name, On: g.result.On, Seed: g.result.Seed, Set: map[string]string{},
		Faults: []nemesis.Kind{nemesis.None},
	}
	if clients := a.Workload.Clients; clients != nil && !clients.OnePerNode {
		s.Clients = defaultClients
	}
	g.applyUnsweptKeys(s)
	for _, v := range point {
		v.apply(s)
		if slices.Contains(g.result.Axes, v.Axis) {
			c.Point = append(c.Point, v.Setting)
		}
	}
	g.variants[variant].applyUnsweptKeys(s)
	for _, own := range g.variantAxes[variant] {
		own.values[0].apply(s)
	}
	s.Topology = s.Topology.ResolvePath(filepath.Dir(g.file))
	return c
}

// equalizeScenarios gives the variants at one point the same size, duration and faults, wherever the experiment leaves those open.
func (g *grid) equalizeScenarios(rivals []*cell) error {
	nodes, duration := 0, time.Duration(0)
	var sizes []harness.Sizes
	for _, c := range rivals {
		if err := g.resolveCell(c); err != nil {
			return err
		}
		duration = max(duration, g.computeDefaultDuration(c.resolved))
		if c.isSizeUnspecified() {
			nodes, sizes = max(nodes, c.Nodes), append(sizes, c.resolved.Algorithm.Sizes)
		}
	}
	nodes = cmp.Or(harness.FindNearestSize(nodes, sizes...), nodes)
	for _, c := range rivals {
		s := &c.scenario
		s.Duration = cmp.Or(s.Duration, duration)
		if c.isSizeUnspecified() {
			s.Nodes = nodes
		}
		if err := g.resolveCell(c); err != nil {
			return err
		}
		s.FloodLimit = cmp.Or(s.FloodLimit, computeFloodLimit(c.resolved.Rate, c.Nodes))
	}
	for _, c := range rivals {
		alike := slices.DeleteFunc(slices.Clone(rivals), func(other *cell) bool {
			s, o := &c.scenario, &other.scenario
			return other != c && (len(s.Plan)+len(o.Plan) > 0 || !slices.Equal(s.Faults, o.Faults) || c.Nodes != other.Nodes || s.Duration != o.Duration)
		})
		c.planSource = slices.MaxFunc(alike, func(a, b *cell) int { return a.countAssumptions() - b.countAssumptions() })
		c.equalizeFaultyCount(alike)
	}
	return nil
}

// equalizeFaultyCount keeps a drawn plan from taking more nodes from a variant than from its rivals.
// One with a bound for each group keeps those, as a smaller total could all fall in one group.
func (c *cell) equalizeFaultyCount(alike []*cell) {
	if c.scenario.Faulty > 0 || len(c.resolved.Scenario.Plan) == 0 || len(c.resolved.Algorithm.Tolerates.Groups) > 1 {
		return
	}
	least := c.resolved.Algorithm.Tolerates.MaxFaulty(c.Nodes)
	for _, other := range alike {
		if most := other.resolved.Algorithm.Tolerates.MaxFaulty(c.Nodes); most > 0 && most < least {
			least, c.scenario.Faulty = most, most
		}
	}
}

// countAssumptions counts the ways in which a variant's model narrows the plans that are drawn for it.
func (c *cell) countAssumptions() (count int) {
	model := &c.resolved.Algorithm.Tolerates
	if model.HasKind(nemesis.Crash) && !model.Restarts {
		count++
	}
	if model.MaxDelay > 0 {
		count++
	}
	return count
}

func (g *grid) resolveCell(c *cell) (err error) {
	c.resolved, err = g.testbed.ResolveScenario(c.scenario)
	if wrong, ok := errors.AsType[*harness.KeyError](err); ok {
		return g.newKeyError(c.variant, wrong.Key, wrong.Err)
	}
	c.Nodes = c.resolved.Scenario.Nodes
	return err
}

func (c *cell) isSizeUnspecified() bool {
	return c.scenario.Nodes == 0 && c.resolved.Scenario.Topology.Size() == 0 && !slices.ContainsFunc(c.resolved.Algorithm.Options, func(o harness.Option) bool {
		return o.PerNode && c.scenario.Set[o.Name] != ""
	})
}

// computeFloodLimit grows with the load, since a node under a heavy one does more in a second than a run of chaos allows.
func computeFloodLimit(rate float64, nodes int) int { return max(100_000, int(50*rate)*nodes) }

// computeDefaultDuration lengthens a simulated run until its tail latency means something, since virtual time is cheap.
func (e *Experiment) computeDefaultDuration(s harness.ResolvedScenario) time.Duration {
	duration := s.Algorithm.DurationFor(s.Delay)
	if s.Rate > 0 && s.Scenario.On == harness.Sim {
		seconds := min(cmp.Or(e.operations, tailOperations)/s.Rate, maxExtendedDuration.Seconds())
		return max(duration, time.Duration(seconds*float64(time.Second)).Round(100*time.Millisecond))
	}
	return duration
}

// buildScenario returns the cell's run with that seed.
func (g *grid) buildScenario(c *cell, seed uint64) (harness.Scenario, error) {
	s, planned := c.scenario, c.planSource.scenario
	s.Seed, planned.Seed = seed, seed
	if c.planSource == c {
		return s, nil
	}
	settled, err := g.testbed.ResolveScenario(planned)
	s.Plan, s.Faults = settled.Scenario.Plan, settled.Scenario.Faults
	return s, err
}
