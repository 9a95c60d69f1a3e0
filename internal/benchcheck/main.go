// Benchcheck times the linearizability checker and Porcupine side by side, and
// prints a Markdown table. It is what "make bench-check" runs.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"example.com/squall/checkers"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

var (
	chaosPath        = flag.String("chaos", "", "the chaos program, for the rows that time the whole command")
	seedCount        = flag.Uint64("seeds", 3, "histories for each row")
	porcupineTimeout = flag.Duration("patience", 2*time.Second, "how long to wait for Porcupine on a history that it is not expected to decide")
	rowPattern       = flag.String("only", "", "a regular expression that chooses rows")
)

var models = map[string]linearizability.Model{
	"cas-register": linearizability.CASRegister, "kv": linearizability.KV,
	"queue": linearizability.Queue, "stack": linearizability.Stack,
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	fmt.Println("| Work | Squall | Peer | Result | Target |\n|---|---|---|---|---|")
	benchmarkCorpus("etcd logs", "etcd/*.log", "cas-register", "10×")
	benchmarkCorpus("kv histories", "kv/*.txt", "kv", "5×")

	unique := synthetic.HistoryOptions{Model: "cas-register", Clients: 10, Operations: 30_000}
	short, repeated, shortRepeated := unique, unique, unique
	short.Operations, repeated.Values, shortRepeated.Operations, shortRepeated.Values = 6000, 5, 6000, 5
	benchmarkAgainstPorcupine("10 clients, unique values, 30,000 operations", unique, checkers.Pass, "100×")
	benchmarkAgainstPorcupine("10 clients, unique values, 6,000 operations", short, checkers.Fail, "100×")
	benchmarkAgainstPorcupine("10 clients, values 0 to 4, 30,000 operations", repeated, checkers.Pass, "20×")
	benchmarkAgainstPorcupine("10 clients, values 0 to 4, 6,000 operations", shortRepeated, checkers.Fail, "20×")

	busy := synthetic.HistoryOptions{Model: "cas-register", Clients: 20, Operations: 100_000, Values: 5, CrashProbability: 0.01}
	for _, want := range []checkers.Verdict{checkers.Pass, checkers.Fail} {
		benchmarkBeyondPorcupine("20 clients, values 0 to 4, 1% crashed, 100,000 operations", busy, want)
	}
	for _, model := range []string{"cas-register", "queue", "stack"} {
		for _, want := range []checkers.Verdict{checkers.Pass, checkers.Fail} {
			benchmarkScaling(synthetic.HistoryOptions{Model: model, Clients: 100, Operations: 1_000_000, CrashProbability: 0.01}, want)
		}
	}
	if *chaosPath != "" {
		benchmarkCommands()
	}
}

func isSelected(work string) bool { return regexp.MustCompile(*rowPattern).MatchString(work) }

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func generateHistory(shape synthetic.HistoryOptions, seed uint64, want checkers.Verdict) history.History {
	h := shape.GenerateHistory(seed)
	if want == checkers.Fail {
		synthetic.InjectViolation(h, shape)
	}
	return h
}

func formatValidity(want checkers.Verdict) string {
	if want == checkers.Fail {
		return ", invalid"
	}
	return ", valid"
}

// measureMinTime returns the shortest of several timings, which is the least disturbed.
func measureMinTime(runs int, job func()) time.Duration {
	var times []time.Duration
	for range runs {
		runtime.GC()
		start := time.Now()
		job()
		times = append(times, time.Since(start))
	}
	return slices.Min(times)
}

// timeSquall times the whole of Check, from events to a worded witness.
func timeSquall(model string, h history.History, runs int) (took time.Duration, verdict checkers.Verdict) {
	took = measureMinTime(runs, func() {
		verdict = must(linearizability.Check(context.Background(), h, models[model], checkers.Budget{Time: 20 * time.Second})).Verdict
	})
	return took, verdict
}

// timePorcupine times Porcupine's search alone, on operations that are already paired and parsed.
func timePorcupine(model string, h history.History, runs int, limit time.Duration) (took time.Duration, verdict checkers.Verdict) {
	spec, operations, err := synthetic.ToPorcupine(model, h)
	operations = must(operations, err)
	took = measureMinTime(runs, func() {
		verdict = map[porcupine.CheckResult]checkers.Verdict{porcupine.Ok: checkers.Pass, porcupine.Illegal: checkers.Fail}[porcupine.CheckOperationsTimeout(spec, operations, limit)]
	})
	return took, verdict
}

func formatMilliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// formatRange writes the least and the greatest of some figures.
func formatRange[T float64 | time.Duration](figures []T, format func(T) string) string {
	if low, high := format(slices.Min(figures)), format(slices.Max(figures)); low != high {
		return low + " to " + high
	}
	return format(figures[0])
}

func formatRatio(ratio float64) string { return fmt.Sprintf("%.1f×", ratio) }

func benchmarkCorpus(work, pattern, model, target string) {
	if !isSelected(work) {
		return
	}
	paths := must(filepath.Glob(filepath.Join(os.Getenv("SQUALL_CORPUS"), "histories", pattern)))
	if len(paths) == 0 {
		printRow(work, "skipped: SQUALL_CORPUS does not hold them", "", "", target)
		return
	}
	var ours, theirs time.Duration
	for _, path := range paths {
		text := strings.NewReader(string(must(os.ReadFile(path))))
		h := must(history.Read(text, must(history.DetectFormat(path)))).History
		a, verdict := timeSquall(model, h, 3)
		b, want := timePorcupine(model, h, 3, 0)
		if verdict != want && len(h) > 0 {
			log.Fatalf("%s: Squall says %v and Porcupine %v", path, verdict, want)
		}
		ours, theirs = ours+a, theirs+b
	}
	printRow(fmt.Sprint(len(paths), " ", work), formatMilliseconds(ours), formatMilliseconds(theirs), formatRatio(float64(theirs)/float64(ours)), target)
}

func requireVerdict(work string, seed uint64, got, want checkers.Verdict) {
	if got != want {
		log.Fatalf("%s, seed %d: the verdict is %v, not %v", work, seed, got, want)
	}
}

// benchmarkAgainstPorcupine is for histories that both sides decide.
func benchmarkAgainstPorcupine(work string, shape synthetic.HistoryOptions, want checkers.Verdict, target string) {
	work += formatValidity(want)
	if !isSelected(work) {
		return
	}
	var ours, theirs []time.Duration
	var ratios []float64
	for seed := range *seedCount {
		h := generateHistory(shape, seed, want)
		a, verdict := timeSquall(shape.Model, h, 5)
		requireVerdict(work, seed, verdict, want)
		b, verdict := timePorcupine(shape.Model, h, 1, 0)
		requireVerdict(work, seed, verdict, want)
		ours, theirs, ratios = append(ours, a), append(theirs, b), append(ratios, float64(b)/float64(a))
	}
	printRow(work, formatRange(ours, formatMilliseconds), formatRange(theirs, formatMilliseconds), formatRange(ratios, formatRatio), target)
}

// describePorcupineAtThousand says what Porcupine makes of a shape cut to 1,000 operations.
func describePorcupineAtThousand(shape synthetic.HistoryOptions, want checkers.Verdict) string {
	shape.Operations = 1000
	took, verdict := timePorcupine(shape.Model, generateHistory(shape, 0, want), 1, *porcupineTimeout)
	if verdict == checkers.Unknown {
		return fmt.Sprintf("no answer in %v at 1,000", *porcupineTimeout)
	}
	return formatMilliseconds(took) + " at 1,000"
}

// benchmarkBeyondPorcupine is for histories out of Porcupine's reach.
func benchmarkBeyondPorcupine(work string, shape synthetic.HistoryOptions, want checkers.Verdict) {
	work += formatValidity(want)
	if !isSelected(work) {
		return
	}
	var ours []time.Duration
	for seed := range *seedCount {
		took, verdict := timeSquall(shape.Model, generateHistory(shape, seed, want), 1)
		requireVerdict(work, seed, verdict, want)
		ours = append(ours, took)
	}
	printRow(work, formatRange(ours, formatMilliseconds), describePorcupineAtThousand(shape, want), "decided", "decided")
}

// benchmarkScaling compares the time for a history with that for one a tenth as long.
func benchmarkScaling(shape synthetic.HistoryOptions, want checkers.Verdict) {
	work := shape.Model + ", 100 clients, unique values, 1% crashed, 1,000,000 operations" + formatValidity(want)
	if !isSelected(work) {
		return
	}
	tenth := shape
	tenth.Operations /= 10
	var ours []time.Duration
	var ratios []float64
	for seed := range *seedCount {
		small, verdict := timeSquall(shape.Model, generateHistory(tenth, seed, want), 5)
		requireVerdict(work, seed, verdict, want)
		large, verdict := timeSquall(shape.Model, generateHistory(shape, seed, want), 3)
		requireVerdict(work, seed, verdict, want)
		ours, ratios = append(ours, large), append(ratios, float64(large)/float64(small))
	}
	printRow(work, formatRange(ours, formatMilliseconds), describePorcupineAtThousand(shape, want), formatRange(ratios, formatRatio)+" the time of 100,000", "at most 13×")
}
