package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
)

// defaultBudget is how long a hunt goes on when it is given no limit.
const defaultBudget = 10 * time.Second

// CoverageCheck names the check that a hunt which found nothing has tested enough.
const CoverageCheck = "coverage"

// HuntOptions say how far to search, and how.
type HuntOptions struct {
	// The hunt ends at whichever limit comes first. With only Runs it makes the
	// same runs and finds the same failure on every machine.
	Budget time.Duration
	Runs   int
	// Shard makes this one of several hunts that never share a seed. Each makes all of its Runs.
	Shard Shard
	// Strategy is DefaultStrategy if nil.
	Strategy *Strategy
	// NoShrink stores the failure as it was found.
	NoShrink bool
	// Dir is where a failure is stored, as for [Testbed.Run].
	Dir string
	// Progress, if set, is told now and then how many runs are done.
	Progress func(runs int)
}

const (
	// Runs are drawn a generation at a time, and what is learnt is used only in
	// the next. So the number of cores changes nothing but the speed.
	minGenerationSize, maxGenerationSize = 32, 1024
	runsPerJob                           = 16
	// These runs are also checked for determinism: the first few, and then one now and again.
	initialDeterminismRuns, determinismInterval = 8, 500
	// A hunt that finds nothing passes if one run in this many was conclusive.
	maxRunsPerConclusiveRun = 4
	// A hunt gives up on an invariant that has fitted none of this many runs.
	maxInvalidInvariantRuns = 900
)

// Hunt makes simulated runs on all cores until one fails, and shrinks it. Each
// run has its own seed, derived from the scenario's, and draws whatever the
// scenario leaves open: size, latency, load and faults.
func (t *Testbed) Hunt(ctx context.Context, s Scenario, options HuntOptions) (*Result, error) {
	h, err := t.newHunter(s, options)
	if err != nil {
		return nil, err
	}
	defer h.close()
	searching := ctx
	if options.Budget > 0 || options.Runs == 0 {
		var cancel context.CancelFunc
		searching, cancel = context.WithTimeout(ctx, cmp.Or(options.Budget, defaultBudget))
		defer cancel()
	}
	failure, err := h.findFailure(searching)
	if err != nil {
		return nil, err
	}
	result := h.buildPassResult(ctx.Err() != nil)
	if failure != nil {
		if result, err = h.storeFailure(ctx, &h.workers[0], failure, !h.NoShrink, h.Dir); err != nil {
			return nil, fmt.Errorf("run %d failed the check %s, but is not stored: %w", h.runCount, failure.check.Name, err)
		}
	}
	result.Runs, result.Conclusive = h.runCount, h.conclusiveCount
	if result.Dir != "" {
		result.save(result.Dir)
	}
	return result, nil
}

type hunter struct {
	*Testbed
	HuntOptions
	generator scenarioGenerator
	workers   []worker

	runCount, conclusiveCount int
	lastInconclusiveCheck     checkers.Result   // why the last such run was
	checks                    []checkers.Result // each passes if it has in some run
}

func (t *Testbed) newHunter(s Scenario, options HuntOptions) (*hunter, error) {
	if s.On != "" && s.On != Sim {
		return nil, s.newKeyError("on", errors.New("a hunt runs in the simulator; \"chaos run\" makes real runs"))
	}
	if len(s.Schedule) > 0 {
		return nil, s.newKeyError("schedule", errors.New("a schedule fits one seed, and a hunt tries many; remove it"))
	}
	s.On = Sim
	if options.Runs < 0 || options.Budget < 0 {
		return nil, errors.New("a hunt needs limits that are not negative")
	}
	r, err := t.compile(s)
	if err = cmp.Or(err, options.Shard.validate()); err != nil {
		return nil, err
	}
	h := &hunter{Testbed: t, HuntOptions: options, workers: make([]worker, runtime.GOMAXPROCS(0))}
	h.generator = scenarioGenerator{baseScenario: s, defaultRun: r, Strategy: *cmp.Or(options.Strategy, &DefaultStrategy)}
	return h, CheckOutputDirectory(options.Dir)
}

func (h *hunter) close() {
	for i := range h.workers {
		h.workers[i].close()
	}
}

func (h *hunter) findFailure(ctx context.Context) (*searchFailure, error) {
	for size := minGenerationSize; ctx.Err() == nil && (h.Runs == 0 || h.runCount < h.Runs); size = min(2*size, maxGenerationSize) {
		if h.Runs > 0 {
			size = min(size, h.Runs-h.runCount)
		}
		trials := make([]simulationRequest, size)
		for i := range trials {
			number := h.runCount + i
			trials[i] = simulationRequest{
				Scenario:  h.generateScenario(number),
				RunChecks: true, ReturnFeatures: h.generator.Guided, CheckDeterminism: number < initialDeterminismRuns || number%determinismInterval == 0,
			}
		}
		outcomes, err := h.simulateInParallel(ctx, trials)
		if err != nil {
			return nil, err
		}
		for i, o := range outcomes {
			if o.Ending == "" || o.Ending == cluster.Interrupted {
				continue // time ran out
			}
			h.recordOutcome(&o)
			if o.hasAnyFailure() {
				return &searchFailure{scenario: trials[i].Scenario, check: checkers.Worst(o.Checks)}, nil
			}
			h.generator.guide.addIfNovel(&trials[i].Scenario, o.Features)
		}
		if h.runCount >= maxInvalidInvariantRuns && slices.ContainsFunc(h.checks, func(c checkers.Result) bool { return c.InvalidInvariant }) {
			break
		}
		if h.Progress != nil {
			h.Progress(h.runCount)
		}
	}
	return nil, nil
}

// generateScenario returns this shard's run of that number.
func (h *hunter) generateScenario(number int) Scenario {
	return h.generator.generateScenario(uint64(h.Shard.toGlobalIndex(number)))
}

// simulateInParallel deals the trials out in order, so every simulationRequest before the first failure is made.
func (h *hunter) simulateInParallel(ctx context.Context, trials []simulationRequest) ([]simulationResult, error) {
	outcomes, failures := make([]simulationResult, len(trials)), make([]error, len(h.workers))
	var next atomic.Int64
	var stop atomic.Bool
	var group sync.WaitGroup
	for i := range h.workers {
		group.Go(func() {
			for !stop.Load() && ctx.Err() == nil {
				start := int(next.Add(runsPerJob)) - runsPerJob
				if start >= len(trials) {
					return
				}
				done, err := h.workers[i].simulateAll(ctx, takeFirst(trials[start:], runsPerJob))
				copy(outcomes[start:], done)
				failures[i] = err
				if err != nil || done[len(done)-1].hasAnyFailure() {
					stop.Store(true)
				}
			}
		})
	}
	group.Wait()
	return outcomes, cmp.Or(failures...)
}

func (h *hunter) recordOutcome(o *simulationResult) {
	h.runCount++
	own, conclusive := h.generator.defaultRun.algorithm.listChecks(), true
	results := o.Checks
	if results[0].Name == determinismCheck {
		results = append(results[1:len(results):len(results)], results[0])
	}
	for i, result := range results {
		h.checks = aggregateCheck(h.checks, result)
		if result.Verdict == checkers.Unknown && (i >= len(own) || !own[i].Sometimes) {
			conclusive, h.lastInconclusiveCheck = false, result
		}
	}
	if conclusive || o.hasAnyFailure() {
		h.conclusiveCount++
	}
}

// aggregateCheck adds one run's result to those of a search, where a check passes if it has in some run.
func aggregateCheck(checks []checkers.Result, result checkers.Result) []checkers.Result {
	at := slices.IndexFunc(checks, func(c checkers.Result) bool { return c.Name == result.Name })
	if at < 0 {
		return append(checks, result)
	}
	if result.Verdict == checkers.Pass || result.InvalidInvariant && checks[at].Verdict == checkers.Unknown {
		checks[at] = result
	}
	return checks
}

func (h *hunter) buildPassResult(interrupted bool) *Result {
	const name = CoverageCheck
	r := h.generator.defaultRun
	result := &Result{Impl: r.Impl, On: Sim, Seed: r.Seed, Nodes: h.generator.baseScenario.Nodes, Faults: []FaultOutcome{}, Checks: h.checks}
	switch {
	case interrupted:
		result.addCheck(checkers.Undecided(name, "the hunt was interrupted after %d runs", h.runCount))
	case h.runCount == 0:
		result.addCheck(checkers.Undecided(name, "no run finished within the budget"))
	case h.conclusiveCount*maxRunsPerConclusiveRun < h.runCount:
		result.addCheck(checkers.Undecided(name, "only %d of %d runs were conclusive; in one, %s", h.conclusiveCount, h.runCount, h.lastInconclusiveCheck.Explanation))
	default:
		result.addCheck(checkers.Passed(name))
	}
	return result
}
