package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/squall/checkers"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/harness"
	"example.com/squall/history"
	"example.com/squall/reports"
)

// A checkJob is one invocation of chaos check.
type checkJob struct {
	*app
	format           history.Format
	order            history.Order
	independent      bool
	budget           checkers.Budget
	checks           []historyCheck
	diagramDirectory string // their folder, once there is one
}

// A fileResult is the result for one file.
type fileResult struct {
	File        string            `json:"file"`
	Verdict     checkers.Verdict  `json:"verdict"`
	Ops         int               `json:"ops"`
	Seconds     float64           `json:"check_seconds"`
	Explanation string            `json:"explanation"`
	Checks      []checkers.Result `json:"checks"`
	Order       history.Order     `json:"order"`
	DiagramPath string            `json:"picture,omitempty"`
}

func (a *app) newCheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "check --model MODEL FILE...", Short: "Judge recorded histories", Args: requireArgumentCount(1, math.MaxInt),
		Long:    "Judge recorded histories. A file may be gzipped, the directory of a stored run or of a Jepsen test, or - for standard input.",
		Example: "  chaos check --model cas-register history.edn\n  zcat jepsen.log.gz | chaos check --model cas-register --independent --format log -",
	}
	job := &checkJob{app: a}
	var choice modelFlags
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&choice.model, "model", "", "the `object` that the clients used: "+strings.Join(listModelNames(), ", "))
	flags.StringSliceVar(&choice.consistency, "consistency-models", nil, "what to check, as `names`: linearizable (the default), or sequential for a cas-register; for transactions, "+
		"read-uncommitted, read-committed, snapshot-isolation, serializable or strict-serializable (the default)")
	flags.Func("initial", "the `value` that a cas-register, kv or counter starts with, as JSON or EDN", func(text string) (err error) {
		choice.initial, err = history.ParseValue(text)
		return err
	})
	flags.BoolVar(&job.independent, "independent", false, "values are [key, value] tuples, as jepsen.independent writes them")
	flags.Func("format", "the files' `format`: jsonl, json, edn or log (default: by each file's ending, and jsonl for -)", func(text string) (err error) {
		job.format, err = history.ParseFormat(text)
		return err
	})
	flags.Func("order", "what gives real-time `order`: time or line (default: line, unless the entries' times contradict it)", func(text string) (err error) {
		job.order, err = history.ParseOrder(text)
		return err
	})
	addBudgetFlags(flags, &job.budget, "how long each check of a file may take before its verdict is unknown",
		"the `size` that a search may grow to, beside the history, such as 200MB (default 1GB)")
	command.RunE = func(command *cobra.Command, paths []string) (err error) {
		if job.budget.Time <= 0 {
			return errors.New("--timeout: must be more than 0")
		}
		if job.checks, err = choice.buildChecks(); err != nil {
			return err
		}
		if err := a.superviseInputMemory(command, paths); err != nil {
			return err
		}
		return job.checkFiles(command.Context(), paths)
	}
	return command
}

// checkFiles checks every file, even after one that cannot be read.
func (job *checkJob) checkFiles(ctx context.Context, paths []string) (faults error) {
	counts := map[checkers.Verdict]int{}
	for _, path := range paths {
		if ctx.Err() != nil {
			job.printWarnings("interrupted before " + path)
			job.verdict = max(job.verdict, checkers.Unknown)
			break
		}
		source, err := job.findSource(path)
		if err != nil {
			faults = errors.Join(faults, err)
			continue
		}
		result, err := job.checkFile(ctx, source)
		if err != nil {
			faults = errors.Join(faults, addLocation(source.path, err))
			continue
		}
		job.verdict = max(job.verdict, result.Verdict)
		counts[result.Verdict]++
		job.printResult(result)
	}
	if len(paths) > 1 && !job.json {
		pass, fail, unknown := counts[checkers.Pass], counts[checkers.Fail], counts[checkers.Unknown]
		rest := ""
		if left := len(paths) - pass - fail - unknown; left > 0 {
			rest = fmt.Sprintf("; %d could not be judged", left)
		}
		fmt.Fprintf(job.stdout, "Of %d files, %d pass, %d fail and %d are unknown%s.\n", len(paths), pass, fail, unknown, rest)
	}
	return faults
}

func (job *checkJob) checkFile(ctx context.Context, source historySource) (*fileResult, error) {
	path := source.path
	file, err := source.readHistory()
	if err == nil && job.independent {
		err = file.History.SplitKeys()
	}
	if err != nil {
		return nil, err
	}
	if file.ContradictionLine != 0 && source.order == history.AutoOrder {
		job.printWarnings(fmt.Sprintf("%s:%d: the time contradicts the order of lines, so entries are ordered by time; --order time or --order line chooses explicitly",
			path, file.ContradictionLine))
	}
	checked := &fileResult{File: path, Order: file.Order}
	for i := range file.History {
		if file.History[i].Type == history.Invoke {
			checked.Ops++
		}
	}
	for _, judge := range job.checks {
		start := time.Now()
		judged, err := job.runCheck(ctx, judge, file)
		if err != nil {
			return nil, err
		}
		checked.Seconds += time.Since(start).Seconds()
		checked.Checks = append(checked.Checks, judged.Result)
		if judged.witness != nil {
			checked.DiagramPath, err = job.writeWitnessDiagram(path, judged.witness, judged.file)
			job.warnOnWriteError(err)
		}
	}
	worst := checkers.Worst(checked.Checks)
	checked.Verdict, checked.Explanation = worst.Verdict, worst.Explanation
	return checked, nil
}

// writeWitnessDiagram writes a witness's picture, named after its file, and returns where.
func (job *checkJob) writeWitnessDiagram(path string, witness *linearizability.Witness, file *history.File) (picture string, err error) {
	if job.diagramDirectory == "" {
		dir, err := harness.CreateOutputDirectory(job.outputDirectory, "check")
		if err != nil {
			return "", err
		}
		job.diagramDirectory = dir
	}
	if path == "-" {
		path = "stdin"
	}
	base := filepath.Join(job.diagramDirectory, filepath.Base(path))
	picture = base + ".html"
	page, err := os.OpenFile(picture, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	for n := 2; errors.Is(err, fs.ErrExist); n++ { // every Jepsen run calls its file history.edn
		picture = fmt.Sprintf("%s-%d.html", base, n)
		page, err = os.OpenFile(picture, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		return "", err
	}
	if err := errors.Join(witness.Draw(page, file), page.Close()); err != nil {
		return "", errors.Join(err, os.Remove(picture))
	}
	return picture, nil
}

func (job *checkJob) printResult(c *fileResult) {
	if job.json {
		job.warnOnWriteError(reports.WriteJSONLines(job.stdout, c))
		return
	}
	var text strings.Builder
	for _, check := range c.Checks {
		fmt.Fprintf(&text, "%s: %s (%s, %s)\n", c.File, check.Verdict, check.Name, english.Plural(c.Ops, "operation", ""))
		if check.Explanation != "" {
			fmt.Fprintf(&text, "  %s\n", strings.ReplaceAll(check.Explanation, "\n", "\n  "))
		}
	}
	if c.DiagramPath != "" {
		fmt.Fprintf(&text, "  Picture: %s\n", c.DiagramPath)
	}
	_, err := fmt.Fprint(job.stdout, reports.Sanitize(text.String()))
	job.warnOnWriteError(err)
}
