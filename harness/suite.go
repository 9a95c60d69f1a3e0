package harness

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/squall/checkers"
)

// An Entry is one row of a suite: a run, and what was expected of it.
type Entry struct {
	Name string `json:"name"` // of the algorithm, or of the scenario's file
	Expectation
	*Result
	// Hunted says that the flaw did not show in the first run, and the result is a hunt's.
	Hunted bool `json:"hunted,omitempty"`

	scenario Scenario
}

// Scenario returns what the entry was asked to run.
func (e *Entry) Scenario() Scenario { return e.scenario }

// ExpectationVerdict returns pass if the run went as expected, unknown if the run itself was, and otherwise fail.
func (e *Entry) ExpectationVerdict() checkers.Verdict {
	switch {
	case e.Result == nil:
		return checkers.Unknown
	case e.IsMetBy(e.Result):
		return checkers.Pass
	case e.Verdict == checkers.Unknown:
		return checkers.Unknown
	default:
		return checkers.Fail
	}
}

// SuiteOptions say what a suite runs, and where.
type SuiteOptions struct {
	// ScenarioDirectory holds the scenario files to run. Without it the suite is every algorithm of the testbed.
	ScenarioDirectory string
	// Adjust, if set, may change each scenario.
	Adjust func(*Scenario)
	// Shard picks the entries to run.
	Shard Shard
	// Dir gets a folder for each run, and is as for [Testbed.Run].
	Dir string
	// Progress, if set, is called for each entry when it has its final result.
	Progress func(e *Entry, done, total int)
}

// A Suite is the entries of one, and the folder of their runs.
type Suite struct {
	Entries []Entry
	Dir     string
}

const (
	// Real runs mostly wait, so more of them than cores run at once.
	suiteConcurrency = 5
	// A flaw that hides from this many simulated runs counts as missed.
	suiteHuntRuns = 100_000
)

// Suite runs each algorithm or scenario against its expectation. A flawed
// variant of the testbed that survives its run is hunted in the simulator.
// Entries of other shards, and those not reached before ctx was done, have no result.
func (t *Testbed) Suite(ctx context.Context, options SuiteOptions) (*Suite, error) {
	entries, err := t.buildSuiteEntries(ctx, options)
	if err = cmp.Or(err, options.Shard.validate()); err != nil {
		return nil, err
	}
	dir, err := CreateOutputDirectory(options.Dir, "suite")
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	done, total := 0, 0
	for options.Shard.toGlobalIndex(total) < len(entries) {
		total++
	}
	finish := func(e *Entry) {
		mutex.Lock()
		defer mutex.Unlock()
		done++
		if options.Progress != nil {
			options.Progress(e, done, total)
		}
	}
	folder := func(i int) string {
		return filepath.Join(dir, fmt.Sprintf("%02d-%s", i+1, toDirectoryName(entries[i].Name)))
	}

	group, running := errgroup.WithContext(ctx)
	group.SetLimit(suiteConcurrency)
	for i := range entries {
		group.Go(func() (err error) {
			e := &entries[i]
			if running.Err() != nil || !options.Shard.ContainsIndex(i) {
				return nil
			}
			if e.Result, err = t.Run(running, e.scenario, folder(i)); err != nil {
				return fmt.Errorf("%s: %w", e.Name, err)
			}
			e.Hunted = options.ScenarioDirectory == "" && e.Expect == checkers.Fail && !e.IsMetBy(e.Result) && ctx.Err() == nil
			if !e.Hunted {
				finish(e)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// Hunts take every core, so they wait until the real runs are over.
	for i := range entries {
		if e := &entries[i]; e.Hunted {
			simulated, first := e.scenario, e.Result
			simulated.On = Sim
			if e.Result, err = t.Hunt(ctx, simulated, HuntOptions{Runs: suiteHuntRuns, NoShrink: true, Dir: folder(i) + "-hunted"}); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			if first.Unstored {
				e.Unstored, e.Warnings = true, append(first.Warnings, e.Warnings...)
			}
			finish(e)
		}
	}
	return &Suite{entries, dir}, nil
}

// buildSuiteEntries checks every scenario before any is run.
func (t *Testbed) buildSuiteEntries(ctx context.Context, options SuiteOptions) (entries []Entry, err error) {
	if options.ScenarioDirectory == "" {
		for i := range t.Algorithms {
			entries = append(entries, Entry{Name: t.Algorithms[i].Name, scenario: Scenario{Impl: t.Algorithms[i].Name}})
		}
	} else if entries, err = readScenarios(options.ScenarioDirectory); err != nil {
		return nil, err
	}
	var w worker
	defer w.close()
	for i := range entries {
		e := &entries[i]
		if options.Adjust != nil {
			options.Adjust(&e.scenario)
		}
		r, err := t.compile(e.scenario)
		if err != nil {
			return nil, err
		}
		if err := r.checkPreconditions(ctx, &w); err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name, err)
		}
		e.Expectation = r.Expectation()
	}
	return entries, nil
}

// IsScenarioFile reports whether a path has the ending of one.
func IsScenarioFile(path string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	return ending == ".yaml" || ending == ".yml"
}

func hasScheduleFile(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, scheduleFile))
	return err == nil
}

func readScenarios(folder string) (entries []Entry, err error) {
	if info, err := os.Stat(folder); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; \"chaos run\" runs one scenario", folder)
	}
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, file fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(file.Name(), ".")
		switch {
		case err != nil:
			return err
		case file.IsDir() && (hidden || name == "out"):
			return fs.SkipDir
		case file.IsDir() || hidden || !IsScenarioFile(name):
			return nil
		case file.Name() != regressionFile && hasScheduleFile(filepath.Join(folder, filepath.Dir(name))):
			return nil
		}
		s, err := LoadScenario(filepath.Join(folder, name))
		entries = append(entries, Entry{Name: name, scenario: s})
		return err
	})
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s holds no .yaml files", folder)
	}
	return entries, err
}
