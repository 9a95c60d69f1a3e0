package cli

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"example.com/squall/checkers"
)

// addBudgetFlags adds --timeout and --memory.
func addBudgetFlags(flags *pflag.FlagSet, budget *checkers.Budget, timeHelp, memoryHelp string) {
	flags.DurationVar(&budget.Time, "timeout", checkers.DefaultTime, timeHelp)
	flags.Func("memory", memoryHelp, func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size < 1e6 {
			return fmt.Errorf("%q is not a size of 1MB or more, such as 200MB or 4GiB", text)
		}
		budget.Memory = int64(min(size, math.MaxInt64))
		return nil
	})
}
