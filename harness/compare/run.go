package compare

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
)

// Options say how an experiment is run.
type Options struct {
	// Dir is where the first run that fails in each cell is stored. If it is "", none is.
	Dir string
	// Progress, if set, is called after each run, by one goroutine at a time.
	Progress func(done, total int)
}

// Run carries out the experiment. When ctx is done it compares the runs made so far, and the verdict is at best unknown.
//
// An error means that the runs could not be made. A failed check is no error.
func (e *Experiment) Run(ctx context.Context, t *harness.Testbed, options Options) (*Comparison, error) {
	g, err := e.buildGrid(t)
	if err != nil {
		return nil, err
	}
	r := &runner{grid: g, Options: options}
	if g.result.On == harness.Sim {
		err = r.runSimulated(ctx)
	} else {
		err = r.runInterleaved(ctx)
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	c := &g.result
	c.Verdict = checkers.Pass
	if total := len(g.cells) * c.Count; r.completedCount < total {
		c.Verdict, c.Warnings = checkers.Unknown, []string{fmt.Sprintf("interrupted after %d of %d runs", r.completedCount, total)}
	}
	if c.On != harness.Sim && slices.ContainsFunc(g.cells, func(c *cell) bool { return !c.scenario.CPU.IsZero() }) {
		c.Warnings = append(c.Warnings, "cpu has no effect on "+c.On+", where a step takes what it takes")
	}
	if g.hasNoCommonFaults() {
		c.Warnings = append(c.Warnings, "faults=all injects no fault, since no kind is tolerated by every variant; name the kinds")
	}
	first := g.algorithms[0]
	if i := slices.IndexFunc(g.algorithms, func(a *harness.Algorithm) bool { return a.Workload.Task != first.Workload.Task }); i >= 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s and %s do different jobs, so the cheaper cannot stand in for the other", first.Name, g.algorithms[i].Name))
	}
	for _, cell := range g.cells {
		c.addCustomMetrics(cell.resolved.Algorithm)
		cell.summarizeRuns(c.ListMetrics())
		cell.ExpectsFailure = e.ExpectFlaws && cell.resolved.Algorithm.Expect() == checkers.Fail
		c.Cells, c.Warnings, c.Verdict = append(c.Cells, cell.Cell), append(c.Warnings, cell.warnings...), max(c.Verdict, cell.Judgement())
	}
	c.rankCells()
	return c, nil
}

// hasNoCommonFaults reports whether the experiment asks for all tolerated faults, and there are none.
func (g *grid) hasNoCommonFaults() bool {
	asksForAll := slices.ContainsFunc(g.Faults, func(faults Faults) bool { return len(faults.Kinds) == 0 })
	return asksForAll && slices.Contains(listCommonFaultKinds(g.algorithms), nemesis.None)
}

type runner struct {
	*grid
	Options
	mutex          sync.Mutex
	completedCount int
}

// runSimulated uses every core, as a simulated figure does not depend on what else is running.
func (r *runner) runSimulated(ctx context.Context) error {
	waiting := make(chan int, len(r.cells))
	for i := range slices.Backward(r.cells) { // sweeps tend to end with their longest runs
		waiting <- i
	}
	close(waiting)
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), len(r.cells)) {
		group.Go(func() error {
			meter := r.testbed.NewBenchmarker()
			defer meter.Close()
			for i := range waiting {
				for round := range r.result.Count {
					if err := r.measureCell(ctx, meter, i, round); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// runInterleaved makes one run at a time, of each cell in turn, and every other
// round backwards. So a machine that drifts or warms up favours none of them.
func (r *runner) runInterleaved(ctx context.Context) error {
	meter := r.testbed.NewBenchmarker()
	defer meter.Close()
	for round := range r.result.Count {
		for i := range r.cells {
			if round%2 == 1 {
				i = len(r.cells) - 1 - i
			}
			if err := r.measureCell(ctx, meter, i, round); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) measureCell(ctx context.Context, meter *harness.Benchmarker, index, round int) error {
	c, seed := r.cells[index], r.result.Seed+uint64(round)
	s, err := r.buildScenario(c, seed)
	if err != nil {
		return err
	}
	dir := ""
	if r.Dir != "" && c.Dir == "" {
		dir = filepath.Join(r.Dir, fmt.Sprintf("failure-%d", index+1))
	}
	m, err := meter.Measure(ctx, s, dir)
	if ctx.Err() != nil {
		return ctx.Err() // a run that was cut short is no sample
	} else if err != nil {
		return fmt.Errorf("%s, seed %d: %w", c.Name(), seed, err)
	}
	c.addRun(seed, m)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.completedCount++
	if r.Progress != nil {
		r.Progress(r.completedCount, len(r.cells)*r.result.Count)
	}
	return nil
}
