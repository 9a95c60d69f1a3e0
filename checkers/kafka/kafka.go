// Package kafka checks logs, one for each key, in which a server gives each message an offset.
//
// The operations have the shapes of Maelstrom's kafka workload. Keys are strings or
// numbers, and no message is sent twice to one key.
//
//	f       call                  ok
//	send    [["send", KEY, MSG]]  [["send", KEY, [OFFSET, MSG]]]
//	poll    [["poll"]]            [["poll", {KEY: [[OFFSET, MSG], ...]}]]
//	assign  [KEY, ...]            the same, or the committed offsets as {KEY: OFFSET}
//	commit  {KEY: OFFSET}
//	crash                         ignored
//
// After an assign a process polls those keys, from any offset.
// A process's poll is taken to go on where its last one ended, unless an assign came
// between. A call may instead say what it asks for, as [["poll", {KEY: OFFSET}]], which
// needs no assign and has the start of every poll checked.
package kafka

import (
	"fmt"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

const name = "kafka"

// An Anomaly is one kind of wrong behaviour, under Jepsen's name where it has one.
type Anomaly struct {
	Name    string
	Count   int
	Witness string // of the first
}

// A Report is a verdict with each kind of anomaly that was found.
type Report struct {
	checkers.Result
	Anomalies []Anomaly
}

// A checker is the state of one call of [Check].
type checker struct {
	h                    history.History
	logs                 []*log
	byKey                map[string]*log
	fetches              []fetch
	hasIndeterminatePoll bool // a poll of unknown outcome may have consumed messages
	anomalies            []Anomaly
	// witnessOperations are those that the anomalies list.
	witnessOperations []history.Operation
}

// Check judges a history. Polls called at or after the event with index final are the final
// ones, which read each log from its start until it ends or a poll returns no record of any log.
// Offsets may have gaps, and
// earlier polls may lag.
func Check(h history.History, final int) (Report, error) {
	c := &checker{h: h, byKey: map[string]*log{}}
	ops, err := h.Operations()
	if err == nil {
		err = c.readOperations(ops)
	}
	if err != nil {
		return Report{}, err
	}
	for _, f := range c.fetches {
		c.insertPolledRecords(f)
	}
	for _, l := range c.logs {
		l.sortOffsets()
		c.checkListings(l)
	}
	for _, f := range c.fetches {
		c.checkSequence(f)
	}
	polled, unseen := 0, 0
	for _, l := range c.logs {
		p, u := c.checkDelivery(l, final)
		polled, unseen = polled+p, unseen+u
	}
	report := Report{checkers.Passed(name), c.anomalies}
	switch {
	case len(c.anomalies) > 0:
		var lines []string
		for _, a := range c.anomalies {
			lines = append(lines, fmt.Sprintf("%s (%d found): %s", a.Name, a.Count, a.Witness))
		}
		witness := checkers.NewWitness(c.anomalies[0].Name).WithOperations(h, c.witnessOperations...)
		report.Result = checkers.Failed(name, "%s", strings.Join(lines, "\n")).WithWitness(witness)
	case unseen > 0:
		report.Result = checkers.Undecided(name, "the final polls did not reach the end of every log, and %d of the acknowledged messages were never polled", unseen)
	case polled == 0:
		report.Result = checkers.Undecided(name, "no message was sent and then polled")
	}
	return report, nil
}

// recordAnomaly counts an anomaly, and puts the first of its kind into words.
func (c *checker) recordAnomaly(anomaly string, l *log, ops []history.Operation, format string, args ...any) {
	if i := slices.IndexFunc(c.anomalies, func(a Anomaly) bool { return a.Name == anomaly }); i >= 0 {
		c.anomalies[i].Count++
		return
	}
	ops = slices.Compact(ops)
	c.witnessOperations = append(c.witnessOperations, history.SelectListed(ops)...)
	witness := fmt.Sprintf(format, args...) + c.h.FormatOperationList(ops)
	if l != nil {
		witness = "key " + history.Value(l.key).Truncated() + ": " + witness
	}
	c.anomalies = append(c.anomalies, Anomaly{anomaly, 1, witness})
}

func listOperations(ops ...history.Operation) []history.Operation { return ops }
