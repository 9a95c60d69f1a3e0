//go:build linux

// Benchcommands times every command on a small input, a usual one and one ten
// times larger, and prints a Markdown table. The inputs are new in each run.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

var (
	binDirectory   = flag.String("bin", "bin", "the folder that holds the commands")
	commandPattern = flag.String("only", "", "a pattern that chooses command lines")
	seed           = flag.Uint64("seed", rand.Uint64N(1e6), "what the inputs are drawn from")
	showCPUTime    = flag.Bool("cpu", false, "show processor time in place of elapsed time")
)

func main() {
	serveEcho()
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() == 2 {
		makeInput(flag.Arg(0), must(strconv.Atoi(flag.Arg(1))))
		return
	}
	*binDirectory = must(filepath.Abs(*binDirectory))
	chosen := must(regexp.Compile(*commandPattern))
	fmt.Printf("Seed %d\n\n| Command | N | Small | Usual | Ten times that | Growth | Memory |\n|---|---|--:|--:|--:|--:|--:|\n", *seed)
	for _, j := range jobs {
		if chosen.MatchString(j.line) {
			fmt.Println(j.formatRow())
		}
	}
}

// A job is a command line, in which N is the size and S the seed.
type job struct {
	line                   string
	smallSize, typicalSize int
	setupCommands          []string // lines that are not timed; "input FILE N" makes one of the inputs
}

type measurement struct {
	time      time.Duration
	peakBytes uint64
	unknown   bool
}

func (j job) formatRow() string {
	var sizes, times []string
	var costs []measurement
	for _, n := range []int{j.smallSize, j.typicalSize, 10 * j.typicalSize} {
		c := j.measureAtSize(n)
		text := fmt.Sprintf("%.2f s", c.time.Seconds())
		if c.unknown {
			text += "†"
		}
		sizes, times, costs = append(sizes, humanize.Comma(int64(n))), append(times, text), append(costs, c)
	}
	return fmt.Sprintf("| `%s` | %s | %s | %.1f× | %d MB |", strings.TrimSuffix(j.line, " --seed S"), strings.Join(sizes, "; "),
		strings.Join(times, " | "), float64(costs[2].time)/float64(costs[1].time), costs[2].peakBytes/1e6)
}

// measureAtSize returns the quickest of three runs, or of as many as start within two seconds.
func (j job) measureAtSize(n int) (best measurement) {
	dir := must(os.MkdirTemp("", "benchcommands"))
	defer os.RemoveAll(dir)
	for _, line := range j.setupCommands {
		runCommand(dir, line, n)
	}
	for i, start := 0, time.Now(); i < 3 && time.Since(start) < 2*time.Second; i++ {
		if c := runCommand(dir, j.line, n); i == 0 || c.time < best.time {
			best = c
		}
	}
	return best
}

var sizePlaceholder, seedPlaceholder = regexp.MustCompile(`\bN(s?)\b`), regexp.MustCompile(`\bS\b`)

func runCommand(dir, line string, n int) measurement {
	words := strings.Fields(seedPlaceholder.ReplaceAllString(sizePlaceholder.ReplaceAllString(line, strconv.Itoa(n)+"$1"), fmt.Sprint(*seed)))
	command := exec.Command(filepath.Join(*binDirectory, words[0]), words[1:]...)
	if words[0] == "input" {
		// A child's peak memory starts from its parent's, so this process must stay small.
		command = exec.Command(must(os.Executable()), "-seed", fmt.Sprint(*seed), "-bin", *binDirectory, words[1], words[2])
	}
	var complaints bytes.Buffer
	command.Dir, command.Stderr = dir, &complaints
	start := time.Now()
	err := command.Run()
	took, state := time.Since(start), command.ProcessState
	// A command may find a failure or end as unknown, and has still done its work.
	if code := state.ExitCode(); code < 0 || code > 2 || code > 0 && words[0] == "input" {
		log.Fatalf("%s: %v\n%s", words, err, &complaints)
	}
	if *showCPUTime {
		took = state.UserTime() + state.SystemTime()
	}
	return measurement{took, 1024 * uint64(state.SysUsage().(*syscall.Rusage).Maxrss), state.ExitCode() == 2}
}

func must[T any](value T, err error) T {
	exitOnError(err)
	return value
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
