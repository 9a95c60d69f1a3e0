package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"
)

var unitMetadataValues = map[string][]string{"better": {"higher", "lower"}, "assume": {"exact", "nothing"}}

// validateUnitMetadata refuses a value that benchfmt would treat as absent.
func validateUnitMetadata(metadata *benchfmt.UnitMetadata) error {
	if accepted, known := unitMetadataValues[metadata.Key]; known && !slices.Contains(accepted, metadata.Value) {
		return fmt.Errorf("%s=%s must be %s", metadata.Key, metadata.Value, strings.Join(accepted, " or "))
	}
	return nil
}

// getDirection returns +1 if more of unit is better, -1 if less is, and 0 if nothing says.
// A "Unit" line outranks the defaults, and one in after outranks one in before.
func getDirection(unit string, before, after *Benchmarks) int {
	declared := cmp.Or(after.getDeclaredDirection(unit), before.getDeclaredDirection(unit))
	switch {
	case declared != 0:
		return declared
	case strings.HasSuffix(unit, "/s"), strings.HasSuffix(unit, "/sec"):
		return +1
	case strings.HasSuffix(unit, "/op"):
		return -1
	default:
		return 0
	}
}

func (b *Benchmarks) getDeclaredDirection(unit string) int {
	if b.units.Get(unit, "better") == nil {
		return 0
	}
	return b.units.GetBetter(unit)
}

// isExact reports whether unit is declared to have no noise. A declaration in after outranks one in before.
func isExact(unit string, before, after *Benchmarks) bool {
	if after.units.Get(unit, "assume") == nil {
		return before.units.GetAssumption(unit) == benchmath.AssumeExact
	}
	return after.units.GetAssumption(unit) == benchmath.AssumeExact
}

// describeReversedUnits returns a warning for each unit whose better direction differs between the files.
func describeReversedUnits(before, after *Benchmarks) (warnings []string) {
	for key := range after.units {
		if key.Key == "better" && before.getDeclaredDirection(key.Unit) == -after.getDeclaredDirection(key.Unit) {
			warnings = append(warnings, fmt.Sprintf("the files disagree on whether more %s is better; %s decides", key.Unit, after.path))
		}
	}
	slices.Sort(warnings)
	return warnings
}
