package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/history"
	"example.com/squall/internal/textfile"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A Recording is a stored run, opened to be looked at.
type Recording struct {
	Scenario Scenario
	Result   *Result
	// Record has the trace, the history, the logs and the strikes that took effect, but no steps.
	Record cluster.Record
	// Clients is how many there were. Process p of the history is client p % Clients.
	Clients int
}

// Open reads the run stored in dir. It runs nothing, so it needs no algorithm.
// A run that was cut off while it was being checked has the verdict unknown.
func Open(dir string) (r *Recording, err error) {
	var m manifest
	if err := m.read(dir); err != nil {
		return nil, err
	}
	if err := cmp.Or(m.FileChecksums.Trace.verifyFile(filepath.Join(dir, traceFile)), m.FileChecksums.History.verifyFile(filepath.Join(dir, historyFile))); err != nil {
		return nil, err
	}
	r = &Recording{Record: cluster.Record{ExitReason: m.ExitReason, Elapsed: m.Elapsed}}
	if r.Scenario, err = LoadScenario(filepath.Join(dir, scenarioFile)); err != nil {
		return nil, err
	}
	if r.Record.Trace, err = readFile(filepath.Join(dir, traceFile), trace.ReadJSONL); err != nil {
		return nil, err
	}
	file, err := readFile(filepath.Join(dir, historyFile), func(r io.Reader) (*history.File, error) {
		return history.ReadInOrder(r, history.JSONL, history.LineOrder)
	})
	if err != nil {
		return nil, err
	}
	r.Record.History = file.History
	if r.Record.Logs, err = readLogs(filepath.Join(dir, logsDirectory)); err != nil {
		return nil, err
	}
	r.Result, err = readResult(filepath.Join(dir, resultFile))
	if s := &r.Scenario; errors.Is(err, fs.ErrNotExist) {
		r.Result = &Result{Impl: s.Impl, On: s.On, Seed: s.Seed, Nodes: s.Nodes, Digest: m.Digest, Ops: countOps(file.History), Seconds: m.Elapsed.Seconds()}
		r.Result.addCheck(checkers.Undecided("checks", "the run was stored, but its result was not; a replay checks it"))
	} else if err != nil {
		return nil, err
	}
	// Users edit the scenario to run it anew, and a picture needs little of it.
	if err := m.FileChecksums.Scenario.verifyFile(filepath.Join(dir, scenarioFile)); err != nil {
		r.Result.warn("%v", err)
	}
	if err := r.validateNodeCount(); err != nil {
		return nil, fmt.Errorf("%s was cut off or changed: %w", dir, err)
	}
	r.Result.Dir = dir // it may have been moved
	r.loadInjectedFaults(&m)
	r.countClients()
	return r, nil
}

func readResult(path string) (*Result, error) {
	data, err := textfile.ReadFile(path, maxResultSize)
	if err != nil {
		return nil, err
	}
	result := new(Result)
	if err = json.Unmarshal(data, result); err == nil && result.Verdict != result.Worst().Verdict {
		err = errors.New("its verdict is not that of its checks")
	}
	if err != nil {
		return nil, fmt.Errorf("%s was cut off or changed (%w); without it the run opens, and a replay checks it", path, err)
	}
	result.Migrate()
	return result, nil
}

// validateNodeCount returns an error unless the files are about one cluster.
func (r *Recording) validateNodeCount() error {
	nodes := r.Result.Nodes
	if nodes < 1 || nodes > maxSimNodes {
		return fmt.Errorf("it has %d nodes", nodes)
	}
	for i := range r.Record.Trace {
		if id := r.Record.Trace[i].Node; int(id) >= nodes {
			return fmt.Errorf("its trace has %v, and it has %d nodes", id, nodes)
		}
	}
	return nil
}

// TraceSize returns the bytes of the trace stored in dir, which is most of what [Open] reads.
func TraceSize(dir string) (int64, error) {
	info, err := os.Stat(filepath.Join(dir, traceFile))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func readFile[T any](path string, read func(io.Reader) (T, error)) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	if value, err = read(file); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return value, err
}

// readLogs returns the lines of all logs, in the order of their times.
func readLogs(dir string) (lines []cluster.LogLine, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		var last cluster.LogLine
		if name, isLog := strings.CutSuffix(file.Name(), ".log"); !isLog || last.Node.UnmarshalText([]byte(name)) != nil {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(data)) {
			last.Text = strings.TrimRight(line, "\r\n")
			// A line with no time goes on from the one before.
			if clock, text, found := strings.Cut(last.Text, " "); found && strings.HasSuffix(clock, "s") {
				if at, err := time.ParseDuration(clock); err == nil {
					last.Time, last.Text = at, text
				}
			}
			lines = append(lines, last)
		}
	}
	slices.SortStableFunc(lines, func(a, b cluster.LogLine) int { return cmp.Compare(a.Time, b.Time) })
	return lines, err
}

// loadInjectedFaults takes the strikes from the manifest, and their ends and effects from the result.
func (r *Recording) loadInjectedFaults(m *manifest) {
	for i, f := range takeFirst(m.InjectedFaults, len(m.PlanIndices)) {
		s := nemesis.InjectedFault{Index: i, PlanIndex: m.PlanIndices[i], Fault: f, End: nemesis.Forever}
		if s.PlanIndex < 0 || s.PlanIndex >= len(r.Result.Faults) {
			if f.Duration > 0 {
				s.End = f.Start + f.Duration
			}
		} else if outcome := r.Result.Faults[s.PlanIndex]; !outcome.TookEffect {
			continue
		} else if outcome.End != nil {
			s.End = time.Duration(math.Round(*outcome.End * 1e9))
		}
		r.Record.InjectedFaults = append(r.Record.InjectedFaults, s)
	}
}

func (r *Recording) countClients() {
	r.Clients = cmp.Or(r.Scenario.Clients, defaultClients)
	for _, op := range r.Scenario.Operations {
		r.Clients = max(r.Clients, op.Client+1)
	}
	for i := range r.Record.Trace {
		if id := r.Record.Trace[i].Node; id.IsClient() {
			r.Clients = max(r.Clients, id.Index()+1)
		}
	}
}

// Client returns the client that a process of the history belongs to.
func (r *Recording) Client(process int) topology.ID {
	return topology.Client(max(process, 0) % max(r.Clients, 1))
}

// FormatCounterexample tells a failure as steps. A run that was not shrunk has too
// many events to tell, so its story is the last faults, lies and changes of
// role before the given moment.
func (r *Recording) FormatCounterexample(until time.Duration) []StoryStep {
	if len(r.Result.Story) > 0 || r.Result.Verdict != checkers.Fail {
		return r.Result.StorySteps
	}
	var events trace.Trace
	var roles []string
	for _, e := range slices.Backward(r.Record.Trace) {
		if len(events) == maxCounterexampleLines*2/3 {
			break
		}
		if e.Time > until || e.Layer != trace.Algorithm {
			continue
		}
		if taken := slices.IndexFunc(e.Vars, func(v trace.Var) bool { return v.Value == true || v.Name == node.Crashed }); taken >= 0 {
			events, roles = append(events, e), append(roles, e.Vars[taken].Name)
		} else if e.Forged && e.Kind == trace.Recv {
			e.Text = cmp.Or(e.Text, "a false "+e.Type)
			events = append(events, e)
		}
	}
	slices.Reverse(events)
	byTime := func(a, b counterexampleLine) int { return cmp.Compare(a.time, b.time) }
	faults := slices.DeleteFunc(formatFaultLines(&r.Record, r.Result.Nodes, r.Result.Names), func(line counterexampleLine) bool { return line.time > until })
	slices.SortStableFunc(faults, byTime)
	losesUnsynced := !r.Result.Unrepeatable // a program has real files, of which SIGKILL loses nothing
	eventLines := formatNodeLines(&cluster.Record{Trace: events, InjectedFaults: r.Record.InjectedFaults}, r.Result.Names, roles, losesUnsynced)
	lines := slices.Concat(faults[max(0, len(faults)-maxCounterexampleLines/2):], eventLines)
	slices.SortStableFunc(lines, byTime)
	return append(newEventSteps(lines), newFailureStep(r.Result.Worst()))
}
