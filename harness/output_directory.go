package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/squall/internal/dirlock"
)

var unsafeNameCharacters = regexp.MustCompile(`[^A-Za-z0-9+_-]+`)

func toDirectoryName(label string) string {
	if workload, program, found := strings.Cut(label, ":"); found {
		label = workload + ":" + filepath.Base(program)
	}
	return strings.Trim(unsafeNameCharacters.ReplaceAllString(label, "-"), "-")
}

// CreateOutputDirectory makes the folder for a command's output and returns its path. That
// is dir, which must be new or empty, or else a new one under out/ named after the time and the label.
func CreateOutputDirectory(dir, label string) (string, error) {
	if dir != "" {
		if err := CheckOutputDirectory(dir); err != nil {
			return "", err
		}
		return dir, os.MkdirAll(dir, 0o777)
	}
	base := filepath.Join("out", time.Now().Format("20060102-150405-")+toDirectoryName(label))
	if err := os.MkdirAll("out", 0o777); err != nil {
		return "", err
	}
	for n, dir := 2, base; ; n, dir = n+1, fmt.Sprintf("%s-%d", base, n) {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// CheckOutputDirectory returns an error unless dir is "", new or empty.
func CheckOutputDirectory(dir string) error {
	entries, err := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != dirlock.FileName }) {
		return fmt.Errorf("%s is not empty, and nothing is overwritten; name a new folder", dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// IsStoredRunEntry reports whether a stored run uses name for one of its files or for its directory of logs.
func IsStoredRunEntry(name string) bool {
	return slices.Contains([]string{
		scenarioFile, manifestFile, scheduleFile, historyFile, traceFile, logsDirectory, resultFile, counterexampleFile, regressionFile,
	}, name)
}

// IsStoredRun reports whether directory holds a stored run.
func IsStoredRun(directory string) bool {
	_, scenarioErr := os.Stat(filepath.Join(directory, scenarioFile))
	_, scheduleErr := os.Stat(filepath.Join(directory, scheduleFile))
	return scenarioErr == nil && scheduleErr == nil
}
