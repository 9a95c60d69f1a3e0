package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/squall/harness"
	"example.com/squall/history"
)

// A historySource is a file, and how to read it.
type historySource struct {
	path   string
	format history.Format // "" if the extension decides
	order  history.Order
}

// jepsenHistories are the files of a test's directory in Jepsen's store that hold its history, most complete first.
var jepsenHistories = []historySource{
	{path: "history.edn", format: history.EDN},
	{path: "history.edn.gz", format: history.EDN},
	{path: "history.txt", format: history.Log},
	{path: "jepsen.log", format: history.Log},
}

// findSource resolves an argument: a file, "-", or the directory of a stored run or of a Jepsen test.
func (job *checkJob) findSource(path string) (historySource, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return historySource{path, job.format, job.order}, nil
	}
	storedPath, err := harness.FindHistoryFile(path)
	if err != nil {
		return historySource{}, err
	}
	if _, err := os.Stat(storedPath); err == nil {
		return historySource{storedPath, job.format, job.order}, nil
	}
	for _, candidate := range jepsenHistories {
		candidatePath := filepath.Join(path, candidate.path)
		if _, err := os.Stat(candidatePath); err == nil {
			return historySource{candidatePath, cmp.Or(job.format, candidate.format), job.order}, nil
		}
	}
	hint := "name the directory of one run or test"
	if _, err := os.Stat(filepath.Join(path, "latest")); err == nil {
		hint += ", such as " + filepath.Join(path, "latest")
	}
	return historySource{}, fmt.Errorf("%s has no %s, history.edn, history.txt or jepsen.log; %s", path, filepath.Base(storedPath), hint)
}

func (source historySource) readHistory() (*history.File, error) {
	if source.path == "-" {
		return history.ReadInOrder(os.Stdin, cmp.Or(source.format, history.JSONL), source.order)
	}
	file, err := os.Open(source.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	format := source.format
	if format == "" {
		if format, err = history.DetectFormat(source.path); err != nil {
			return nil, err
		}
	}
	return history.ReadInOrder(file, format, source.order)
}

// addLocation starts an error with its file and line.
func addLocation(path string, err error) error {
	if fault, ok := errors.AsType[*history.Error](err); ok {
		return fmt.Errorf("%s:%d: %w", path, fault.Line, fault.Cause)
	}
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
