package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/squall/harness"
	"example.com/squall/internal/suggest"
)

// checkDashes catches a flag that a word processor has typeset.
func checkDashes(args []string) error {
	for _, arg := range args {
		if rest := strings.TrimLeft(arg, "-–—−"); strings.ContainsAny(arg[:len(arg)-len(rest)], "–—−") {
			return fmt.Errorf("%q starts with a typographic dash; type --%s", arg, rest)
		}
	}
	return nil
}

// formatUsageError words an error in terms of the flags that the user gave.
func formatUsageError(err error, command *cobra.Command) string {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		command.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		if short := unknown.GetSpecifiedShortnames(); short != "" {
			return suggest.NewUnknownNameError("flag", "-"+short, names).Error()
		}
		return suggest.NewUnknownNameError("flag", "--"+unknown.GetSpecifiedName(), names).Error()
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Sprintf("--%s: %s", invalid.GetFlag().Name, explainInvalidValue(invalid))
	}
	if wrong, ok := errors.AsType[*harness.KeyError](err); ok {
		name, _, _ := strings.Cut(strings.ReplaceAll(wrong.Key, "_", "-"), ".")
		switch flag := command.Flags().Lookup(name); {
		case flag != nil && (flag.Changed || wrong.File == ""):
			return fmt.Sprintf("--%s: %v", name, wrong.Err)
		case wrong.File == "":
			return wrong.Err.Error()
		}
	}
	return err.Error()
}

// addResourceAdvice adds what would work when the machine has run out of something. It goes
// by the text, which is all that is left of a child process's error.
func addResourceAdvice(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	switch {
	case strings.Contains(first, syscall.EMFILE.Error()):
		return first + "\nRaise the limit with ulimit -n: each real node takes 7 files, and a suite makes 5 runs at once."
	case strings.Contains(first, syscall.ENOSPC.Error()) && !strings.Contains(first, os.Stdout.Name()):
		return first + "\nFree some space, or name a folder on another disk with --out."
	default:
		return message
	}
}

func explainInvalidValue(e *pflag.InvalidValueError) string {
	switch e.GetFlag().Value.Type() {
	case "duration":
		return fmt.Sprintf("%q is not a duration; give it a unit, as in 250ms or 2s", e.GetValue())
	case "int", "uint64":
		return fmt.Sprintf("%q is not a whole number that fits here", e.GetValue())
	case "float64":
		return fmt.Sprintf("%q is not a number", e.GetValue())
	default:
		return e.Unwrap().Error()
	}
}

// requireArgumentCount demands from least to most arguments, and otherwise shows the command's form.
func requireArgumentCount(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing: %s", command.UseLine())
		case len(args) > most:
			return fmt.Errorf("stray argument %q: %s", args[most], command.UseLine())
		default:
			return nil
		}
	}
}
