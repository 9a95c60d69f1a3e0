package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/squall/cluster"
	"example.com/squall/internal/textfile"
	"example.com/squall/nemesis"
)

// Limits of a stored run's files.
const (
	maxManifestSize = 16 << 20
	maxResultSize   = 64 << 20
	maxStepSize     = 1 << 20
)

// A storedRun is a run read back from its folder.
type storedRun struct {
	*run
	manifest
	injectedFaults []nemesis.InjectedFault
	steps          []cluster.Step
}

// loadStoredRun reads the run in dir, for a job whose output goes to out.
func (t *Testbed) loadStoredRun(dir, out string) (*storedRun, error) {
	s := new(storedRun)
	if err := s.read(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, scenarioFile)
	if err := s.FileChecksums.Scenario.verifyFile(path); errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w\nThe stored steps fit only the scenario as it was; \"chaos run\" runs it as it is now", err)
	}
	if err := s.FileChecksums.Schedule.verifyFile(filepath.Join(dir, scheduleFile)); err != nil {
		return nil, err
	}
	scenario, err := LoadScenario(path)
	if err != nil {
		return nil, err
	}
	on := scenario.On
	if scenario.Program == nil {
		scenario.On = Sim // this binary need not have the runtime that made it
	}
	if s.run, err = t.compile(scenario); err != nil {
		return nil, err
	}
	s.On = on
	for i, f := range s.InjectedFaults {
		if i >= len(s.PlanIndices) || s.PlanIndices[i] < 0 || s.PlanIndices[i] >= len(s.Plan) {
			return nil, fmt.Errorf("%s: its strikes do not match the plan of %s", filepath.Join(dir, manifestFile), scenarioFile)
		}
		s.injectedFaults = append(s.injectedFaults, nemesis.InjectedFault{Index: i, PlanIndex: s.PlanIndices[i], Fault: f})
	}
	if s.steps, err = readSchedule(filepath.Join(dir, scheduleFile)); err == nil && cluster.ComputeDigest(s.steps) != s.Digest {
		err = fmt.Errorf("%s was cut off or changed: it does not match the digest in %s", filepath.Join(dir, scheduleFile), manifestFile)
	}
	return s, cmp.Or(err, CheckOutputDirectory(out))
}

func (m *manifest) read(dir string) error {
	path := filepath.Join(dir, manifestFile)
	data, err := textfile.ReadFile(path, maxManifestSize)
	if errors.Is(err, fs.ErrNotExist) {
		return explainMissingManifest(dir)
	} else if err != nil {
		return err
	}
	var version struct{ Format int }
	if yaml.Unmarshal(data, &version) == nil && version.Format > formatVersion {
		return fmt.Errorf("%s has format %d, and this release reads format %d", path, version.Format, formatVersion)
	}
	if err := LoadYAML(path, m, new(map[string]int)); err != nil {
		return fmt.Errorf("%w; the file was cut off or changed", err)
	}
	covered, _, _ := bytes.Cut(data, []byte(checksumKey))
	switch {
	case m.Format != formatVersion || m.Checksum == "":
		return fmt.Errorf("%s was cut off or changed: it ends at line %d", path, computeChecksum(data).Lines)
	case m.Checksum != computeChecksum(covered).Hash:
		return fmt.Errorf("%s was changed after it was stored", path)
	}
	return nil
}

// explainMissingManifest says how far the run in a folder that has no manifest had come.
func explainMissingManifest(dir string) error {
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) == 0 {
		return fmt.Errorf("%s is not a stored run: it is empty, as when a command is cut off at its start", dir)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if !has(scenarioFile) {
		return fmt.Errorf("%s is not a stored run: it has no %s", dir, manifestFile)
	}
	files := []string{historyFile, scheduleFile, traceFile, manifestFile}
	if missing := slices.DeleteFunc(slices.Clone(files), has); len(missing) < len(files) {
		return fmt.Errorf("%s was cut off while it was being stored, and lacks %s; its %s runs it again", dir, strings.Join(missing, ", "), scenarioFile)
	}
	return fmt.Errorf("%s was cut off before it was stored; its %s runs it again", dir, scenarioFile)
}

func readSchedule(path string) (steps []cluster.Step, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines, number := textfile.NewLineScanner(file, maxStepSize), 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		steps = append(steps, cluster.Step{})
		if err := steps[len(steps)-1].UnmarshalText(line); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, number, err)
	}
	return steps, nil
}

// FindHistoryFile returns the path of the history in a folder. If that is a stored run's, it must be whole.
func FindHistoryFile(dir string) (string, error) {
	path := filepath.Join(dir, historyFile)
	_, noScenario := os.Stat(filepath.Join(dir, scenarioFile))
	if _, noManifest := os.Stat(filepath.Join(dir, manifestFile)); noScenario != nil && noManifest != nil {
		return path, nil
	}
	var m manifest
	if err := m.read(dir); err != nil {
		return "", err
	}
	return path, m.FileChecksums.History.verifyFile(path)
}
