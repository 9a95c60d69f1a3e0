package set

import (
	"cmp"
	"math"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

// A Report is a verdict with the figures of Jepsen's set-full. An element is
// known once its add has succeeded or a read has returned it. Lists are in the
// order of the adds.
type Report struct {
	checkers.Result
	AttemptCount int             // elements that someone tried to add
	Lost         []history.Value // known, and then missing from a final read
	Stale        []history.Value // stable, but missing from a read called a millisecond or more after they were known
	NeverRead    []history.Value // neither stable nor lost
	Duplicated   []history.Value // held twice by one read
	Unexpected   []history.Value // read, though nobody had added them; the latest read's first
	// StableLatencies has, for each stable element, the time from when it was known to the call
	// of the last read that missed it, in whole milliseconds and in rising order.
	StableLatencies []time.Duration
}

// StableLatency returns a quantile of the stable latencies, as Jepsen takes it, or 0 if there are none.
func (r Report) StableLatency(quantile float64) time.Duration {
	n := len(r.StableLatencies)
	if n == 0 {
		return 0
	}
	return r.StableLatencies[min(n-1, int(float64(n)*quantile))]
}

// An elementState is what became of one element.
type elementState struct {
	element         history.Value
	addOp           history.Operation
	knownBy         history.Operation // whose completion made it known; at never if none did
	lastPresentCall int32             // the call of the last read that held it, or -1
	missedBy        history.Operation // the last read to be called that did not hold it; at -1 if none
	seenBy          int32             // the completion of the read that held it most lately in follow
	isDuplicated    bool
}

const infiniteTime = math.MaxInt32

func (l *elementState) markKnown(op history.Operation) {
	if op.Completion < l.knownBy.Completion {
		l.knownBy = op
	}
}

// CheckEventual judges Maelstrom's g-set and broadcast workloads: a history without
// keys of add (or broadcast), called with an element, and read, whose ok holds
// a list. Reads called at or after the event with index final are the final
// ones, made once the nodes have had time to agree. Each of them must hold every
// known element; earlier reads may lag. No read may hold an element twice, or
// one that nobody had added.
func CheckEventual(h history.History, final int) (Report, error) {
	ops, err := h.Operations()
	if err != nil {
		return Report{}, err
	}
	adds, reads, finals, err := classifyEventualOperations(h, ops, final)
	if err != nil {
		return Report{}, err
	}
	sources := indexAddsByElement(h, adds)
	lives, byElement := make([]*elementState, 0, len(sources)), make(map[history.Value]*elementState, len(sources))
	for _, op := range adds {
		element := h[op.Call].Value
		if byElement[element] == nil {
			byElement[element] = &elementState{element: element, addOp: sources[element], lastPresentCall: -1,
				knownBy: history.Operation{Completion: infiniteTime}, missedBy: history.Operation{Call: -1}}
			lives = append(lives, byElement[element])
		}
		if h.Outcome(op) == history.OK {
			byElement[element].markKnown(op)
		}
	}
	report := Report{AttemptCount: len(lives)}
	wrong := report.scanReads(h, reads, lives, byElement)
	lost := report.classifyElements(h, lives, final)
	switch {
	case wrong.Verdict == checkers.Fail || lost.Verdict == checkers.Fail:
		report.Result = cmp.Or(lost, wrong)
	case len(report.StableLatencies) == 0:
		report.Result = checkers.Undecided(name, "no element was added and then read")
	default:
		report.Result = checkers.CheckFinalReads(name, h, finals)
	}
	return report, nil
}

// classifyEventualOperations returns all adds, the reads that succeeded, and all final reads.
func classifyEventualOperations(h history.History, ops []history.Operation, final int) (adds, reads, finals []history.Operation, err error) {
	for _, op := range ops {
		verb, err := h.MatchVerb(op, name, []string{add: "add", read: "read", "broadcast"})
		if err == nil && verb != read {
			_, err = h.Argument(op)
			adds = append(adds, op)
		}
		if err != nil {
			return nil, nil, nil, err
		}
		if verb == read && h.Outcome(op) == history.OK {
			reads = append(reads, op)
		}
		if verb == read && int(op.Call) >= final {
			finals = append(finals, op)
		}
	}
	return adds, reads, finals, nil
}

// scanReads notes what the reads held and missed, and describes the first that holds something wrong.
// It goes backwards, so that an element needs looking for only until one read misses it.
func (r *Report) scanReads(h history.History, reads []history.Operation, lives []*elementState, byElement map[history.Value]*elementState) (wrong checkers.Result) {
	unmissed := slices.Clone(lives)
	listed := map[history.Value]bool{}
	for _, op := range slices.Backward(reads) {
		elements, isList := h.Result(op).Elements()
		if !isList && !h.Result(op).IsNull() {
			witness := checkers.NewOperationWitness("malformed-read", h, op)
			wrong = checkers.Failed(name, "%s is not a list%s", h.FormatOperation(op), h.FormatOperationList([]history.Operation{op})).WithWitness(witness)
		}
		var culprit history.Value
		for _, element := range elements {
			l := byElement[element]
			switch {
			case l == nil || h.Outcome(l.addOp) == history.Fail || l.addOp.Call > op.Completion:
				culprit = cmp.Or(culprit, element)
				if !listed[element] {
					listed[element], r.Unexpected = true, append(r.Unexpected, element)
				}
			case l.seenBy == op.Completion:
				l.isDuplicated, culprit = true, cmp.Or(culprit, element)
			default:
				l.seenBy, l.lastPresentCall = op.Completion, max(l.lastPresentCall, op.Call)
				l.markKnown(op)
			}
		}
		if culprit != "" {
			wrong = describeInvalidElement(h, op, culprit, byElement[culprit])
		}
		unmissed = slices.DeleteFunc(unmissed, func(l *elementState) bool {
			if l.seenBy != op.Completion {
				l.missedBy = op
			}
			return l.seenBy != op.Completion
		})
	}
	return wrong
}

func describeInvalidElement(h history.History, read history.Operation, element history.Value, l *elementState) checkers.Result {
	if l == nil {
		return describeUnexpectedElement(h, read, element, history.Operation{}, false)
	}
	if failure := describeUnexpectedElement(h, read, element, l.addOp, true); failure.Verdict == checkers.Fail {
		return failure
	}
	witness := checkers.NewOperationWitness("duplicated-element", h, l.addOp, read)
	return checkers.Failed(name, "%s holds %s twice%s", h.FormatOperation(read), element.Truncated(), h.FormatOperationList([]history.Operation{l.addOp, read})).WithWitness(witness)
}

// classifyElements sorts the elements by their fate, and describes the first that is lost.
func (r *Report) classifyElements(h history.History, lives []*elementState, final int) (lost checkers.Result) {
	var first *elementState
	for _, l := range lives {
		if l.isDuplicated {
			r.Duplicated = append(r.Duplicated, l.element)
		}
		// An add of unknown outcome has had its time too: all nodes hold it, or none.
		settled := h.Outcome(l.addOp) == history.Info && int(l.addOp.Call) < final && l.lastPresentCall >= 0
		switch missed := l.missedBy.Call; {
		case int(missed) >= final && (missed > l.knownBy.Completion || settled):
			r.Lost, first = append(r.Lost, l.element), cmp.Or(first, l)
		case l.lastPresentCall <= missed:
			r.NeverRead = append(r.NeverRead, l.element)
		case missed < 0:
			r.StableLatencies = append(r.StableLatencies, 0)
		default:
			latency := max(0, h[missed].Time-h[l.knownBy.Completion].Time).Truncate(time.Millisecond)
			r.StableLatencies = append(r.StableLatencies, latency)
			if latency > 0 {
				r.Stale = append(r.Stale, l.element)
			}
		}
	}
	slices.Sort(r.StableLatencies)
	if first == nil {
		return checkers.Result{}
	}
	witness := checkers.NewOperationWitness("lost-element", h, first.knownBy, first.missedBy)
	return checkers.Failed(name, "%s is lost: it was in %s, but is not in %s; lost in all: %d of %d%s", first.element.Truncated(), h.FormatOperation(first.knownBy),
		h.FormatFinalOperation(first.missedBy), len(r.Lost), r.AttemptCount, h.FormatOperationList([]history.Operation{first.knownBy, first.missedBy})).WithWitness(witness)
}
