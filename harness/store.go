package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"example.com/squall/cluster"
	"example.com/squall/internal/atomicfile"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// formatVersion is that of a stored run.
const formatVersion = 1

// The files of a stored run.
const (
	scenarioFile       = "scenario.yaml"
	manifestFile       = "run.yaml" // written last, so it marks a whole run
	scheduleFile       = "schedule.txt"
	historyFile        = "history.jsonl"
	traceFile          = "trace.jsonl"
	logsDirectory      = "logs"
	resultFile         = "result.json"
	counterexampleFile = "story.txt"
	regressionFile     = "regression.yaml"
)

// A manifest holds what a replay needs besides the scenario and the schedule.
type manifest struct {
	Format            int                `yaml:"format"`
	Build             string             `yaml:"build"`
	FileChecksums     fileChecksums      `yaml:"seals"`
	Seed              uint64             `yaml:"seed"`
	Digest            string             `yaml:"digest"`
	ExitReason        cluster.ExitReason `yaml:"ending"`
	Elapsed           time.Duration      `yaml:"elapsed"`
	AppliedStepCount  int                `yaml:"taken,omitempty"` // steps of the scenario's own schedule that applied
	StopAtScheduleEnd bool               `yaml:"cut,omitempty"`   // the run stops with that schedule
	// InjectedFaults are the faults as they happened, and Planned their places in the scenario's plan.
	InjectedFaults nemesis.Plan `yaml:"strikes,omitempty"`
	PlanIndices    []int        `yaml:"planned,omitempty,flow"`
	// Checksum is the last line, and covers those before it.
	Checksum string `yaml:"checksum,omitempty"`
}

// fileChecksums holds the checksum of each file of a run.
type fileChecksums struct {
	Scenario fileChecksum `yaml:"scenario,flow"`
	Schedule fileChecksum `yaml:"schedule,flow"`
	History  fileChecksum `yaml:"history,flow"`
	Trace    fileChecksum `yaml:"trace,flow"`
}

const checksumKey = "\nchecksum: "

func (m *manifest) marshal() []byte {
	text := bytes.TrimSpace(marshalYAML(m))
	return fmt.Appendf(text, "%s%q\n", checksumKey, computeChecksum(text).Hash)
}

// BuildID tells binaries apart. It is a hash of this one.
var BuildID = sync.OnceValue(func() string {
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return "unknown"
	}
	defer file.Close()
	hash := xxhash.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%016x", hash.Sum64())
})

// createRunDirectory makes the run's folder and writes its scenario, before anything starts.
func (r *run) createRunDirectory(dir string) (string, error) {
	dir, err := CreateOutputDirectory(dir, r.Impl)
	if err != nil {
		return "", err
	}
	text := r.withPortableHome(dir).YAML()
	r.scenarioChecksum = computeChecksum(text)
	return dir, atomicfile.WriteBytes(filepath.Join(dir, scenarioFile), text)
}

// storeRecord writes what the run recorded. If it cannot, the result says so, since the verdict can still be given.
func (r *run) storeRecord(dir string, record *cluster.Record, taken int, cut bool) {
	if err := r.writeRecord(dir, record, taken, cut); err != nil {
		r.storeFailed = true
		record.Warnings = append(record.Warnings, "the run is not stored whole, and will not replay: "+err.Error())
	}
}

func (r *run) writeRecord(dir string, record *cluster.Record, taken int, cut bool) error {
	m := manifest{
		Format: formatVersion, Build: BuildID(), Seed: r.Seed,
		ExitReason: record.ExitReason, Elapsed: record.Elapsed, AppliedStepCount: taken, StopAtScheduleEnd: cut,
	}
	for _, s := range record.InjectedFaults {
		m.InjectedFaults, m.PlanIndices = append(m.InjectedFaults, s.Fault), append(m.PlanIndices, s.PlanIndex)
	}
	var tracing sync.WaitGroup // the trace takes as long as all the rest
	var failures [4]error
	tracing.Go(func() {
		m.FileChecksums.Trace, failures[0] = writeWithChecksum(dir, traceFile, record.Trace.WriteJSONL)
	})
	m.FileChecksums.History, failures[1] = writeWithChecksum(dir, historyFile, record.History.WriteJSONL)
	m.FileChecksums.Schedule, failures[2] = writeWithChecksum(dir, scheduleFile, func(w io.Writer) error { return writeSchedule(w, record.Steps) })
	failures[3] = writeLogs(filepath.Join(dir, logsDirectory), r.Nodes, record.Logs)
	m.FileChecksums.Scenario, m.Digest = r.scenarioChecksum, cluster.ComputeDigest(record.Steps)
	tracing.Wait()
	if err := cmp.Or(failures[:]...); err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(dir, manifestFile), m.marshal())
}

// save writes the result beside its run.
func (r *Result) save(dir string) {
	if err := r.write(dir); err != nil {
		r.recordStoreError("the result", err)
	}
}

func (r *Result) write(dir string) error {
	r.Dir = dir
	return atomicfile.Write(filepath.Join(dir, resultFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(r) })
}

func writeSchedule(w io.Writer, steps []cluster.Step) error {
	var line []byte
	for i := range steps {
		line, _ = steps[i].AppendText(line[:0])
		if _, err := w.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return nil
}

func writeLogs(dir string, nodes int, lines []cluster.LogLine) error {
	logs := map[topology.ID][]byte{}
	for _, id := range topology.Nodes(nodes) {
		logs[id] = nil
	}
	for _, line := range lines {
		logs[line.Node] = fmt.Appendf(logs[line.Node], "%s %s\n", trace.Clock(line.Time), line.Text)
	}
	err := os.MkdirAll(dir, 0o777)
	for id, log := range logs {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, id.String()+".log"), log, 0o666)
		}
	}
	return err
}
