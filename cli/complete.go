package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// addAlgorithmCompletion has the shell offer algorithms' names wherever a command takes an IMPL.
func (a *app) addAlgorithmCompletion(root *cobra.Command) {
	for _, command := range root.Commands() {
		if strings.Contains(command.Use, "IMPL") {
			command.ValidArgsFunction = a.completeAlgorithmName
		}
	}
}

// completeAlgorithmName leaves the shell to offer files when no name fits.
func (a *app) completeAlgorithmName(_ *cobra.Command, _ []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, algorithm := range a.testbed.Algorithms {
		if strings.HasPrefix(algorithm.Name, typed) {
			names = append(names, algorithm.Name)
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
