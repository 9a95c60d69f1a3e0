// Package cli is the chaos command: flags in, exit code out. A program builds
// the same command over its own algorithms by calling [Chaos] from main.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/cluster/program"
	"example.com/squall/cluster/udp"
	"example.com/squall/harness"
	"example.com/squall/impls/programs"
	"example.com/squall/internal/child"
	"example.com/squall/internal/suggest"
	"example.com/squall/reports"
)

// Exit codes other than those of the verdicts.
const (
	exitUsage    = 254 // bad usage, input or set-up
	exitInternal = 255 // a fault in Squall itself
)

// minOpenFiles is enough for Go's runtime, which cannot report a lack of them, here and in each child.
const minOpenFiles = 16

var exitCodes = map[checkers.Verdict]int{checkers.Pass: 0, checkers.Fail: 1, checkers.Unknown: 2}

// Chaos runs the chaos command over the given algorithms, on real UDP and in
// the simulator, and exits. It must be the first thing that main does, since
// nodes are this same program started again.
func Chaos(algorithms ...harness.Algorithm) { runMain((*app).newChaosCommand, algorithms) }

func runMain(command func(*app) *cobra.Command, algorithms []harness.Algorithm, more ...cluster.Runtime) {
	testbed := &harness.Testbed{Algorithms: algorithms, Runtimes: []cluster.Runtime{udp.Runtime{}, program.Runtime{}}, Resolve: programs.Resolve}
	testbed.Runtimes = append(testbed.Runtimes, more...)
	testbed.Serve()
	if limit, known := child.GetFileLimit(); known && limit < minOpenFiles {
		fmt.Fprintf(os.Stderr, "%s: only %d files may be open, and it needs at least %d; raise that with ulimit -n\n", filepath.Base(os.Args[0]), limit, minOpenFiles)
		os.Exit(exitUsage)
	}
	a := &app{testbed: testbed, program: getInvocationCommand(), stdout: &stdoutWriter{Writer: os.Stdout}, stderr: os.Stderr, verdict: checkers.Pass}
	exitCode := a.executeCommand(a.handleInterrupts(), command(a), os.Args[1:])
	a.releaseOutputDirectory()
	os.Exit(exitCode)
}

// An app is one invocation of the command.
type app struct {
	testbed *harness.Testbed
	program string
	stdout  *stdoutWriter
	stderr  io.Writer

	json            bool
	outputDirectory string
	shard           harness.Shard
	reports         reportOptions
	verdict         checkers.Verdict // sets the exit code, unless there is an error
	// storeFailed says that a run or a result could not be written, as a warning has told.
	storeFailed bool
	// reportRefused says that a --report file was not written, since that would have destroyed another file.
	reportRefused bool

	// The goroutine that handles signals reads these.
	reservation     atomic.Pointer[reservation]
	shutdownTimeout atomic.Pointer[time.Duration]
}

func (a *app) executeCommand(ctx context.Context, root *cobra.Command, args []string) (code int) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(a.stderr, "%s: this is a fault in Squall; please report it: %v\n%s", root.Name(), cause, debug.Stack())
			code = exitInternal
		}
	}()
	addVersionFlag(root)
	a.addAlgorithmCompletion(root)
	root.SetArgs(args)
	command, err := root, checkDashes(args)
	if err == nil {
		command, err = root.ExecuteContextC(ctx)
	}
	if err != nil {
		fmt.Fprintln(a.stderr, root.Name()+":", reports.Sanitize(addResourceAdvice(formatUsageError(err, command))))
		return exitUsage
	}
	if a.stdout.writeErr != nil {
		fmt.Fprintln(a.stderr, root.Name()+": the results could not be printed:", a.stdout.writeErr)
	}
	if a.storeFailed {
		fmt.Fprintln(a.stderr, root.Name()+": the verdict stands, but not all was stored; free some space, or name another folder with --out")
	}
	// A script must not go on with results that it never got. A failure matters more.
	if (a.stdout.writeErr != nil || a.storeFailed || a.reportRefused) && a.verdict != checkers.Fail {
		return exitUsage
	}
	return exitCodes[a.verdict]
}

func (a *app) newRootCommand(name, purpose string) *cobra.Command {
	root := &cobra.Command{
		Use:   name,
		Short: purpose,
		Long: purpose + ".\n\n" +
			"Exit codes: 0 pass, 1 fail, 2 unknown, 254 bad usage, input or set-up, 255 a fault in Squall.",
		SilenceErrors: true, SilenceUsage: true,
		Args: rejectUnknownCommand, PersistentPreRunE: a.prepareCommand,
		RunE: func(root *cobra.Command, _ []string) error { return root.Help() },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON object a line, and nothing else")
	root.PersistentFlags().StringVar(&a.outputDirectory, "out", "", "a new or empty `folder` for the output (default: a new one under out/)")
	return root
}

// prepareCommand runs before every command. It reserves and checks the output paths, so that no work is done in vain.
func (a *app) prepareCommand(command *cobra.Command, args []string) error {
	if timeout, limited := shutdownTimeouts[command.Name()]; limited {
		a.shutdownTimeout.Store(&timeout)
	}
	recordArgumentsAsInputs(command, args)
	if err := a.checkReportPaths(); err != nil {
		return err
	}
	switch {
	case a.outputDirectory == "":
	case slices.Contains(commandsWithoutOutput, command.Name()), command.HasSubCommands():
		a.printWarnings("--out has no effect: " + command.CommandPath() + " writes no files")
	case !slices.Contains(commandsThatHandleOut, command.Name()):
		return a.reserveOutputDirectory(a.outputDirectory)
	}
	return nil
}

// Commands that [app.prepareCommand] treats differently, by name.
var (
	commandsWithoutOutput = []string{"inputgen", "list", "proxy", "serve"}
	// Export and new refuse --out. Several sort services may share a directory.
	commandsThatHandleOut = []string{"export", "new", "sort"}
)

// rejectUnknownCommand refuses the argument that is left over when no subcommand has its name.
func rejectUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range root.Commands() {
		names = append(names, command.Name())
	}
	return suggest.NewUnknownNameError("command", args[0], names)
}

func (a *app) newChaosCommand() *cobra.Command {
	root := a.newRootCommand("chaos", "Test distributed algorithms under faults")
	root.AddCommand(
		a.newListCommand(),
		a.newRunCommand(),
		a.newSuiteCommand(),
		a.newHuntCommand(),
		a.newExploreCommand(),
		a.newReplayCommand(),
		a.newShrinkCommand(),
		a.newScaffoldCommand(),
		a.newCheckCommand(),
		a.newProxyCommand(),
		a.newDetectCommand(),
		a.newExportCommand(),
		a.newReportCommand(),
		a.newMergeCommand(),
		a.newTestCommand(),
		a.newChaosServeCommand(),
	)
	return root
}

// printWarnings reports what does not change the verdict.
func (a *app) printWarnings(warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(a.stderr, "warning:", reports.Sanitize(warning))
	}
}
