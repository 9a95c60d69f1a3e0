package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/squall/harness"
	"example.com/squall/internal/suggest"
	"example.com/squall/internal/textfile"
	"example.com/squall/trace"
	"example.com/squall/trace/computation"
)

const traceHelp = "TRACE is the folder of a stored run, a trace file, or a\n" +
	"ShiViz or GoVector log that ends in .log or has a --pattern. A file may end in .gz, or be - for standard input."

// traceInput is how the flags say that a trace is read.
type traceInput struct {
	computation.View
	pattern string
}

func addTraceFlags(flags *pflag.FlagSet) *traceInput {
	input := new(traceInput)
	flags.StringVar(&input.pattern, "pattern", "", "read a log with this `regex`, whose groups are host, clock, event and any variables (default: GoVector's)")
	flags.StringSliceVar(&input.Layers, "layers", nil, "the `layers` of a run whose messages order events, such as algorithm,client (default algorithm)")
	flags.BoolVar(&input.AtomicSteps, "whole-steps", false, "take each step of a run's node as one event, as a scenario's invariants do")
	return input
}

// readTrace also returns the stored run, if the path is one.
func (a *app) readTrace(input *traceInput, path string) (c *computation.Computation, run *harness.Recording, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return input.readRun(path)
	}
	var reader io.Reader = os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, err
		}
		defer file.Close()
		reader = file
	}
	name := strings.TrimSuffix(strings.ToLower(path), ".gz")
	reader, _, err = textfile.Decompress(reader)
	switch {
	case err != nil:
	case input.pattern != "" || filepath.Ext(name) == ".log":
		c, err = a.readLog(input, reader, path)
	default:
		c, err = computation.ReadJSONL(reader, input.View)
	}
	if errors.Is(err, trace.ErrNotAnEvent) {
		err = fmt.Errorf("%w; to read a ShiViz log, give its --pattern", err)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	} else if c.Warning != "" {
		a.printWarnings(path + ": " + c.Warning)
	}
	return c, nil, nil
}

func (input *traceInput) readRun(dir string) (*computation.Computation, *harness.Recording, error) {
	if input.pattern != "" {
		return nil, nil, fmt.Errorf("--pattern is for a log, and %s is a folder", dir)
	}
	run, err := harness.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	c, err := computation.FromTrace(run.Record.Trace, run.Result.Nodes, nil, input.View)
	if err != nil {
		return nil, nil, fmt.Errorf("the trace of %s: %w", dir, err)
	}
	return c, run, nil
}

func (a *app) readLog(input *traceInput, reader io.Reader, path string) (*computation.Computation, error) {
	if input.AtomicSteps || len(input.Layers) > 0 {
		return nil, errors.New("a log has neither steps nor layers; leave out --whole-steps and --layers")
	}
	log, err := computation.ReadShiViz(reader, input.pattern)
	if err != nil {
		return nil, err
	}
	if len(log.Skipped) > 0 {
		a.printWarnings(fmt.Sprintf("%s: the pattern does not match line %d (%d such in all), which is left out", path, log.Skipped[0], len(log.Skipped)))
	}
	return log.Computation, nil
}

func (a *app) newExportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export TRACE", Short: "Print a run as a ShiViz log or a trace file", Args: requireArgumentCount(1, 1),
		Long:    "Print a run as a ShiViz log or a trace file. " + traceHelp,
		Example: "  chaos export out/20270102-150405-kv-raft > raft.log\n  chaos export out/20270102-150405-kv-raft --format jsonl > raft.jsonl",
	}
	format := command.Flags().String("format", "shiviz", "the `format` to print: shiviz or jsonl")
	input := addTraceFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		writers := map[string]func(*computation.Computation, io.Writer) error{
			"shiviz": (*computation.Computation).WriteShiViz, "jsonl": (*computation.Computation).WriteJSONL,
		}
		if a.json {
			*format = "jsonl"
		}
		write := writers[strings.ToLower(*format)]
		if write == nil {
			return fmt.Errorf("--format: %w", suggest.NewUnknownNameError("format", *format, []string{"shiviz", "jsonl"}))
		}
		if a.outputDirectory != "" {
			return errors.New("--out: export prints its result; send that to a file with >")
		}
		if err := a.superviseInputMemory(command, args); err != nil {
			return err
		}
		c, _, err := a.readTrace(input, args[0])
		if err != nil {
			return err
		}
		return write(c, a.stdout)
	}
	return command
}
