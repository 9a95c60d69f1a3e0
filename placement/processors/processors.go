// Package processors has models of how processors are shared: in a pool, among the threads of
// a server, and in time slices. Times are in seconds.
package processors

import (
	"fmt"

	"example.com/squall/queueing"
)

// A SettingError is a mistake in one setting, which is named as its flag is.
type SettingError struct {
	Setting, Rule string
}

func (e *SettingError) Error() string { return e.Setting + ": " + e.Rule }

func validateRange[T int | float64](setting string, value, least, most T, unit string) error {
	if value >= least && value <= most {
		return nil
	}
	return &SettingError{setting, fmt.Sprintf("must be from %v%s to %v%[2]s", least, unit, most)}
}

// validateDuration checks a time that may be 0.
func validateDuration(setting string, seconds float64) error {
	return validateRange(setting, seconds, 0, 3600, "s")
}

// A Simulation says how many jobs are measured, and what the draws come from.
type Simulation struct {
	Jobs int
	Seed uint64
}

func (s Simulation) validate() error {
	return validateRange("requests", s.Jobs, 100, 1_000_000_000, "")
}

func (s Simulation) toOptions() queueing.Options { return queueing.Usual(s.Jobs, 0, s.Seed) }

// forCurvePoint is the simulation of one point of a curve.
func (s Simulation) forCurvePoint() Simulation { return Simulation{min(s.Jobs, 60_000), s.Seed} }
