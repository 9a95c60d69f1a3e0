package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"example.com/squall/harness"
)

var exampleFlagPattern = regexp.MustCompile(` --([a-z-]+)`)

func TestEveryCommandHasExamplesWithItsOwnFlags(t *testing.T) {
	a := &app{testbed: new(harness.Testbed)}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		for _, sub := range command.Commands() {
			visit(sub)
		}
		if command.HasSubCommands() {
			return
		}
		shown := 0
		for line := range strings.Lines(command.Example) {
			_, rest, found := strings.Cut(line, " "+command.Name())
			if !found {
				continue
			}
			shown++
			for _, flag := range exampleFlagPattern.FindAllStringSubmatch(rest, -1) {
				if command.Flag(flag[1]) == nil {
					t.Errorf("an example of %s uses --%s", command.CommandPath(), flag[1])
				}
			}
		}
		if shown == 0 {
			t.Errorf("%s has no example", command.CommandPath())
		}
	}
	for _, root := range []*cobra.Command{a.newChaosCommand(), a.newBenchCommand(), a.newDiscoCommand()} {
		visit(root)
	}
}
