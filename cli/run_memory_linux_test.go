//go:build !race

package cli_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestRunsUnderMemoryLimit is separate from TestScripts because the race detector cannot run under a limit.
func TestRunsUnderMemoryLimit(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/run_memory",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": requireExitCode},
	})
}
