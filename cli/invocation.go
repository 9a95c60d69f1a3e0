package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
)

// goRunPathPattern matches where "go run" puts a program: a folder that it removes, or its cache, which an edit outdates.
var goRunPathPattern = regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`)

// getInvocationCommand returns how to start this program again, for the commands that it suggests.
func getInvocationCommand() string {
	build, ok := debug.ReadBuildInfo()
	if ok && build.Path != "command-line-arguments" && goRunPathPattern.MatchString(filepath.ToSlash(os.Args[0])) {
		return "go run " + build.Path
	}
	return os.Args[0]
}
