package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/internal/testutil/synthetic"
)

// benchmarkCommands times the whole of chaos check on a million operations, beside
// encoding/json decoding the same file into plain structs.
func benchmarkCommands() {
	dir := must(os.MkdirTemp("", "benchcheck"))
	defer os.RemoveAll(dir)
	for i, c := range []struct {
		model string
		want  checkers.Verdict
	}{{"cas-register", checkers.Pass}, {"cas-register", checkers.Fail}, {"queue", checkers.Pass}, {"stack", checkers.Pass}} {
		work := "the whole command, " + c.model + ", 1,000,000 operations" + formatValidity(c.want)
		if !isSelected(work) {
			continue
		}
		path := filepath.Join(dir, "history.jsonl")
		file := must(os.Create(path))
		h := generateHistory(synthetic.HistoryOptions{Model: c.model, Clients: 100, Operations: 1_000_000, CrashProbability: 0.01}, uint64(i), c.want)
		if err := errors.Join(h.WriteJSONL(file), file.Close()); err != nil {
			log.Fatal(err)
		}
		var peak int
		ours := measureMinTime(3, func() {
			out := must(os.MkdirTemp(dir, "out"))
			command := exec.Command(*chaosPath, "check", "--json", "--out", out, "--model", c.model, path)
			verdict, bytes := runWithPeakMemory(command)
			requireVerdict(work, uint64(i), verdict, c.want)
			peak = max(peak, bytes)
		})
		theirs := measureMinTime(2, func() { decodeBaseline(path) })
		printRow(work, fmt.Sprintf("%s, %d MB", formatMilliseconds(ours), peak/1e6), "encoding/json: "+formatMilliseconds(theirs),
			formatRatio(float64(theirs)/float64(ours)), "2×, 500 MB")
	}
}

var peakMemoryPattern = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// runWithPeakMemory returns a check's verdict and, on Linux, its peak memory. A child's
// own account of that would start from this process's, so it is read while it runs.
func runWithPeakMemory(command *exec.Cmd) (verdict checkers.Verdict, peak int) {
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, os.Stderr
	if err := command.Start(); err != nil {
		log.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // the exit code only repeats the verdict
		close(ended)
	}()
	for {
		select {
		case <-ended:
			var result struct{ Verdict checkers.Verdict }
			if err := json.Unmarshal(output.Bytes(), &result); err != nil {
				log.Fatal(err)
			}
			return result.Verdict, peak
		case <-time.After(2 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			if match := peakMemoryPattern.FindSubmatch(status); match != nil {
				peak = 1024 * must(strconv.Atoi(string(match[1])))
			}
		}
	}
}

// decodeBaseline reads each line into a struct and keeps nothing.
func decodeBaseline(path string) {
	file := must(os.Open(path))
	defer file.Close()
	decoder := json.NewDecoder(bufio.NewReaderSize(file, 1<<16))
	for {
		var line struct {
			Process int
			Type, F string
			Value   json.RawMessage
			Time    float64 `json:"time_seconds"`
		}
		if err := decoder.Decode(&line); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
	}
}
