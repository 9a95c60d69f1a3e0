package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/squall/harness"
)

// addVersionFlag adds --version, which also prints the build id that stored runs record.
func addVersionFlag(root *cobra.Command) {
	root.Version = "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		root.Version = info.Main.Version
	}
	cobra.AddTemplateFunc("buildID", harness.BuildID) // a function, since it reads the whole binary
	root.SetVersionTemplate("{{.Name}} {{.Version}}, build {{buildID}}, " + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH + "\n")
}
