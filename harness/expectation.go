package harness

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
)

// An Expectation is the result that a suite or a test requires of a scenario.
type Expectation struct {
	Expect checkers.Verdict `json:"expect"`
	// ExpectCheck names the check that must fail. It applies only if Expect is fail.
	ExpectCheck string `json:"expect_check,omitempty"`
}

// Expectation returns the scenario's Expect and ExpectCheck. Expect defaults to fail for a flawed variant, and otherwise to pass.
func (s *Scenario) Expectation() Expectation {
	defaultVerdict := (&Algorithm{Name: s.Impl}).Expect()
	return Expectation{*cmp.Or(s.Expect, &defaultVerdict), s.ExpectCheck}
}

// IsMetBy reports whether result has the expected verdict and, if that is fail, failed for the expected reason.
func (e Expectation) IsMetBy(result *Result) bool {
	if result.Verdict != checkers.Fail || e.Expect != checkers.Fail {
		return result.Verdict == e.Expect
	}
	for _, check := range result.Checks {
		if check.Verdict == checkers.Fail && e.acceptsFailureOf(check.Name, result) {
			return true
		}
	}
	return false
}

// acceptsFailureOf reports whether a failure of checkName satisfies "expect: fail". Without ExpectCheck, the failures that
// a broken test setup causes do not: they would keep a test green although it never reaches the bug that it was written for.
func (e Expectation) acceptsFailureOf(checkName string, result *Result) bool {
	if e.ExpectCheck != "" {
		return strings.EqualFold(checkName, e.ExpectCheck)
	}
	switch cluster.FailureKind(checkName) {
	case cluster.Exited:
		return false
	case cluster.Panicked, cluster.Hung, cluster.Flooded, cluster.ContractViolated:
		return result.Ops.OK > 0 || result.Messages > 0
	default:
		return checkName != determinismCheck
	}
}

// DescribeWrongFailure explains why a failed result does not meet "expect: fail". It returns "" in every other case.
func (e Expectation) DescribeWrongFailure(result *Result) string {
	switch failedCheck := result.Worst().Name; {
	case e.Expect != checkers.Fail || result.Verdict != checkers.Fail || e.IsMetBy(result):
		return ""
	case e.ExpectCheck != "":
		return fmt.Sprintf("%s failed, and expect_check is %s", failedCheck, e.ExpectCheck)
	default:
		return fmt.Sprintf("%s failed, and expect_check does not name it", failedCheck)
	}
}
