// Package checkers defines the verdict that every checker gives. The checkers
// themselves live in the packages below it, and are pure functions from a
// history or a trace to a [Result].
package checkers

import (
	"fmt"
	"slices"
	"strings"
)

// A Verdict is the answer of a check. Fail outranks Unknown, which outranks
// Pass. The zero value is Unknown, so a forgotten verdict is never a pass.
type Verdict int8

// The verdicts, in rising rank.
const (
	Pass Verdict = iota - 1
	Unknown
	Fail
)

var verdictNames = []string{"pass", "unknown", "fail"}

func (v Verdict) String() string { return verdictNames[v-Pass] }

// MarshalText writes the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a verdict's name, in any letter case.
func (v *Verdict) UnmarshalText(text []byte) error {
	i := slices.Index(verdictNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("unknown verdict %q; use pass, fail or unknown", text)
	}
	*v = Pass + Verdict(i)
	return nil
}

// A Result is one check's verdict.
type Result struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Explanation describes a failure, or the reason for an unknown verdict, to
	// a reader. It may have several lines.
	Explanation string `json:"explanation"`
	// Witness is the evidence of a failure as data, or nil. It is a pointer so that Result stays comparable.
	Witness *Witness `json:"witness,omitempty"`
	// InvalidInvariant says that the verdict is unknown because the check, as its user wrote it, does not fit the run.
	InvalidInvariant bool `json:"misstated,omitempty"`
}

// Passed returns a passing result.
func Passed(name string) Result { return Result{Name: name, Verdict: Pass} }

// Failed returns a failing result with its explanation. [Result.WithWitness] attaches the evidence as data.
func Failed(name, format string, args ...any) Result {
	return Result{Name: name, Verdict: Fail, Explanation: fmt.Sprintf(format, args...)}
}

// Undecided returns an unknown result with its reason.
func Undecided(name, format string, args ...any) Result {
	return Result{Name: name, Verdict: Unknown, Explanation: fmt.Sprintf(format, args...)}
}

// Worst returns the first result of the highest rank. With no results nothing
// was checked, so the answer is unknown.
func Worst(results []Result) Result {
	if len(results) == 0 {
		return Undecided("checks", "nothing was checked")
	}
	return slices.MaxFunc(results, func(a, b Result) int { return int(a.Verdict - b.Verdict) })
}
