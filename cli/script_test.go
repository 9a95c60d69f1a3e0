package cli_test

import (
	"errors"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/squall/cli"
	"example.com/squall/impls"
	"example.com/squall/internal/testutil/testnodes"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"chaos":     func() { cli.Chaos(impls.All()...) },
		"testnodes": func() { cli.Chaos(testnodes.All()...) },
		"echonode":  testnodes.EchoProgram,
		"bench":     func() { cli.Bench(impls.All()...) },
	})
}

// TestScripts runs the transcripts. Besides testscript's own commands they have:
//
//	exits CODE COMMAND ARG...   runs a command and demands its exit code
//	capture NAME PATTERN        sets a variable to the pattern's group in the last standard output
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": requireExitCode, "capture": captureMatch},
	})
}

func requireExitCode(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func captureMatch(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) < 2 {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
