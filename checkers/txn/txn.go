// Package txn checks the isolation of transactions. Like Elle (Kingsbury and Alvaro, 2020), it
// infers which transaction must come before which, and looks for the cycles that Adya (1999) names.
//
// The one operation is txn. Its call holds a list of steps, and its ok holds the same
// list with what each read returned. No value is written twice to one key.
//
//	ListAppend  [["append", KEY, VALUE], ["r", KEY, null]]  a read returns a list, or null for an empty one
//	RWRegister  [["w", KEY, VALUE], ["r", KEY, null]]       a read returns a value, or null at first
//
// Where the history leaves the order of some writes open, a search decides it. So a pass means that
// some order of all the writes has no forbidden cycle, and a failure that none is free of one.
package txn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

// A Model is what a key holds.
type Model int8

// The models.
const (
	ListAppend Model = iota
	RWRegister
)

func (m Model) String() string { return [...]string{"list-append", "rw-register"}[m] }

// An Anomaly is one kind of wrong behaviour, under Elle's name where it has one.
type Anomaly struct {
	Name          string
	ViolatedLevel Level // the weakest level that forbids it
	Witness       string
}

// A Report is a verdict, named after its level. On a failure it has the anomalies
// that break the weakest level that is broken.
type Report struct {
	checkers.Result
	Anomalies []Anomaly
}

// A checker is the state of one call of [Check].
type checker struct {
	h         history.History
	model     Model
	level     Level // what is still looked for: an anomaly lowers it to the level that it breaks
	tracker   *checkers.BudgetTracker
	pollCount int
	budgetErr error // why the budget has run out

	txns    []transaction
	steps   []step
	keys    []history.Value
	writers []map[history.Value]int32 // for each key, the step that wrote each value; one map for all would miss the cache
	graph
	chains    []versionChain
	chainOf   []int32 // for a step that reads or installs a version
	anomalies []Anomaly
	// witnessOperations are the transactions that the anomalies list.
	witnessOperations []history.Operation
}

// Check judges a history at one level. The budget's memory is for the graph of dependencies.
func Check(ctx context.Context, h history.History, model Model, level Level, budget checkers.Budget) (Report, error) {
	c := &checker{h: h, model: model, level: level, tracker: budget.StartTracker(ctx)}
	if err := c.readTransactions(); err != nil {
		return Report{}, err
	}
	if c.budgetErr == nil && len(c.anomalies) == 0 {
		c.nodeCount = int32(len(c.txns))
		if model == ListAppend {
			c.inferLists()
		} else {
			c.inferRegisters()
		}
		if c.needsLevel(StrictSerializable) {
			c.inferRealTime()
		}
		c.findCycle()
		c.solveWriteOrders()
	}
	return Report{c.buildResult(level), c.anomalies}, nil
}

func (c *checker) buildResult(level Level) checkers.Result {
	name := level.String()
	switch {
	case len(c.anomalies) > 0:
		var lines []string
		for _, a := range c.anomalies {
			lines = append(lines, fmt.Sprintf("%s, so not %s: %s", a.Name, a.ViolatedLevel, a.Witness))
		}
		witness := checkers.NewWitness(c.anomalies[0].Name).WithOperations(c.h, c.witnessOperations...)
		return checkers.Failed(name, "%s", strings.Join(lines, "\n")).WithWitness(witness)
	case c.budgetErr != nil:
		return checkers.Undecided(name, "%v, with %d transactions read and %d dependencies inferred", c.budgetErr, len(c.txns), len(c.edges))
	case !slices.ContainsFunc(c.txns, func(t transaction) bool { return t.outcome == history.OK }):
		return checkers.NewNoSuccessResult(name, len(c.txns))
	case !c.hasReadOfWrittenKey():
		return checkers.Undecided(name, "no transaction that succeeded read a key that was written")
	case c.model == RWRegister && level == ReadUncommitted:
		return c.checkRegisterWriteCycles(name)
	}
	return checkers.Passed(name)
}

// needsLevel reports whether the dependencies of a level can still change the result.
func (c *checker) needsLevel(level Level) bool {
	return c.budgetErr == nil && (level < c.level || level == c.level && len(c.anomalies) == 0)
}

// recordAnomaly keeps the first anomaly of each kind, at the weakest level that is broken so far.
func (c *checker) recordAnomaly(name string, breaks Level, describe func(*witnessFormatter) string) {
	if breaks < c.level {
		c.level, c.anomalies = breaks, nil
		c.witnessOperations = nil
	}
	if breaks == c.level && !slices.ContainsFunc(c.anomalies, func(a Anomaly) bool { return a.Name == name }) {
		story := c.newWitnessFormatter()
		c.anomalies = append(c.anomalies, Anomaly{name, breaks, describe(story)})
		for _, txn := range story.mentioned {
			if op := c.txns[txn].op; !slices.Contains(c.witnessOperations, op) {
				c.witnessOperations = append(c.witnessOperations, op)
			}
		}
	}
}

// isBudgetExhausted reports whether the budget has run out. It looks only every so often.
func (c *checker) isBudgetExhausted() bool {
	c.pollCount++
	if c.pollCount%4096 == 0 && c.budgetErr == nil {
		c.budgetErr = c.tracker.CheckLimits(c.estimateBytes())
	}
	return c.budgetErr != nil
}
