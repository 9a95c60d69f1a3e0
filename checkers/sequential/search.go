package sequential

import (
	"encoding/binary"
	"errors"
	"slices"

	"example.com/squall/checkers"
)

// The search takes one process's next operation at a time, trying first what
// real time suggests. Four rules, none of which loses an order, keep it short:
//
//   - A read takes effect as soon as it fits.
//   - A value that is still needed is not overwritten unless it can come back.
//   - An operation of unknown outcome is taken only just before one that needs it.
//   - Once writes and all the reads of them are done, and they displaced nothing
//     that is needed, they could start any order of the rest: there is no going back.

// A thread is the operations of one process, or one operation of unknown
// outcome, which may take effect at any time after those before its call.
type thread struct {
	ops                         []int32
	parentThread, parentOpCount int32 // it starts once thread after has done this many; after may be none
}

// A change is an operation that took effect, and the value that it displaced.
type change struct{ op, thread, overwritten int32 }

// A choicePoint is a point with writes still to try.
type choicePoint struct {
	changeCount int
	lastTried   int32 // the latest op tried; they go in the order of their calls
}

type search struct {
	allOps, ops []op // as given, and without those that are of no use
	threads     []thread

	next         []int32 // by thread
	memory       map[int32]int32
	valueUses    map[int32]*valueUseCounts
	remaining    int // operations that must yet take effect
	changes      []change
	choices      []choicePoint
	failedStates map[string]bool
	usedBytes    int64

	stepCount       int64
	maxAppliedCount int
	furthest        []int32 // next, when the most were done
}

// A valueUseCounts counts the operations on one value that have not taken effect.
type valueUseCounts struct{ readers, optionalReaders, writers int32 }

var errPaused = errors.New("the search was paused")

func newSearch(all []op) *search {
	s := &search{allOps: all, memory: map[int32]int32{}, valueUses: map[int32]*valueUseCounts{}, failedStates: map[string]bool{}}
	for _, p := range all {
		for _, v := range [...]int32{p.key, p.precondition, p.postcondition} {
			if s.valueUses[v] == nil {
				s.valueUses[v] = &valueUseCounts{}
			}
		}
		s.memory[p.key] = p.key
		s.updateUseCounts(p, 1)
	}
	threadOf := map[int]int32{}
	for _, p := range all {
		if p.optional && !s.isValueNeeded(p.postcondition) {
			s.updateUseCounts(p, -1)
			continue
		}
		t, known := threadOf[p.process]
		if !known || p.optional {
			started := thread{parentThread: none}
			if known {
				started.parentThread, started.parentOpCount = t, int32(len(s.threads[t].ops))
			}
			t, s.threads = int32(len(s.threads)), append(s.threads, started)
			if !p.optional {
				threadOf[p.process] = t
			}
		}
		s.threads[t].ops, s.ops = append(s.threads[t].ops, int32(len(s.ops))), append(s.ops, p)
	}
	s.next, s.furthest = make([]int32, len(s.threads)), make([]int32, len(s.threads))
	s.applyEnabledReads()
	s.choices = []choicePoint{{len(s.changes), none}}
	return s
}

func (s *search) updateUseCounts(p op, sign int32) {
	s.valueUses[p.postcondition].writers += sign
	if p.optional {
		s.valueUses[p.precondition].optionalReaders += sign
	} else {
		s.valueUses[p.precondition].readers += sign
		s.remaining += int(sign)
	}
}

func (s *search) isValueNeeded(v int32) bool {
	return s.valueUses[v].readers+s.valueUses[v].optionalReaders > 0
}

// peekOp returns a thread's next operation, or none.
func (s *search) peekOp(t int) int32 {
	thread := &s.threads[t]
	if int(s.next[t]) == len(thread.ops) || thread.parentThread != none && s.next[thread.parentThread] < thread.parentOpCount {
		return none
	}
	return thread.ops[s.next[t]]
}

// findEnabledOp returns a thread's next operation if it fits, or none.
func (s *search) findEnabledOp(t int) int32 {
	i := s.peekOp(t)
	if i == none {
		return none
	}
	if p := &s.ops[i]; p.precondition != none && p.precondition != s.memory[p.key] {
		return none
	}
	return i
}

func (s *search) applyOp(t int, i int32) {
	p := s.ops[i]
	s.changes = append(s.changes, change{i, int32(t), s.memory[p.key]})
	if p.postcondition != none {
		s.memory[p.key] = p.postcondition
	}
	s.next[t]++
	s.updateUseCounts(p, -1)
}

func (s *search) undoTo(changes int) {
	for _, c := range slices.Backward(s.changes[changes:]) {
		s.memory[s.ops[c.op].key] = c.overwritten
		s.next[c.thread]--
		s.updateUseCounts(s.ops[c.op], 1)
	}
	s.changes = s.changes[:changes]
}

func (s *search) applyEnabledReads() {
	for t := range s.threads {
		for i := s.findEnabledOp(t); i != none && s.ops[i].postcondition == none; i = s.findEnabledOp(t) {
			s.applyOp(t, i)
		}
	}
	if len(s.changes) > s.maxAppliedCount {
		s.maxAppliedCount = len(s.changes)
		copy(s.furthest, s.next)
	}
}

// findNextWrite returns the earliest write after one already tried that can take effect now.
func (s *search) findNextWrite(tried int32) (thread int, best int32) {
	best = none
	for t := range s.threads {
		i := s.findEnabledOp(t)
		if i <= tried || best != none && i > best {
			continue
		}
		p := &s.ops[i]
		displaced := s.valueUses[s.memory[p.key]]
		readers := displaced.readers
		if p.precondition != none && !p.optional {
			readers--
		}
		if (readers == 0 || displaced.writers > 0) && (!p.optional || s.isOptionalOpNeeded(i)) {
			thread, best = t, i
		}
	}
	return thread, best
}

// isOptionalOpNeeded reports whether an operation of unknown outcome is worth taking now:
// a next operation needs its value, and no equal one could be taken in its place.
func (s *search) isOptionalOpNeeded(i int32) bool {
	p, needed := &s.ops[i], false
	for t := range s.threads {
		j := s.peekOp(t)
		if j == none {
			continue
		}
		q := &s.ops[j]
		if j < i && q.optional && q.precondition == p.precondition && q.postcondition == p.postcondition {
			return false
		}
		needed = needed || q.precondition == p.postcondition
	}
	return needed && s.memory[p.key] != p.postcondition
}

// run reports whether there is an order. It can go on after errPaused.
func (s *search) run(meter *checkers.BudgetTracker, steps int64) (bool, error) {
	for end := s.stepCount + steps; s.remaining > 0; s.stepCount++ {
		if len(s.choices) == 0 {
			return false, nil
		}
		if s.stepCount >= end {
			return false, errPaused
		}
		if s.stepCount%64 == 63 {
			if err := meter.CheckLimits(s.usedBytes); err != nil {
				return false, err
			}
		}
		top := &s.choices[len(s.choices)-1]
		s.undoTo(top.changeCount)
		t, i := s.findNextWrite(top.lastTried)
		if i == none {
			position := s.encodeState()
			s.failedStates[position], s.usedBytes = true, s.usedBytes+2*int64(len(position))+96
			s.choices = s.choices[:len(s.choices)-1]
			continue
		}
		top.lastTried = i
		s.applyOp(t, i)
		s.applyEnabledReads()
		s.pruneChoicePoints()
		if len(s.failedStates) == 0 || !s.failedStates[s.encodeState()] {
			s.choices = append(s.choices, choicePoint{len(s.changes), none})
		}
	}
	return true, nil
}

// pruneChoicePoints leaves the latest choices nothing more to try, if no operation still
// to come wants a value that has been written or displaced since them.
func (s *search) pruneChoicePoints() {
	for n := len(s.choices) - 1; n >= 0 && n >= len(s.choices)-maxPruneDepth; n-- {
		write := s.changes[s.choices[n].changeCount]
		if s.isValueNeeded(s.ops[write.op].postcondition) || s.isValueNeeded(write.overwritten) {
			return
		}
		s.choices[n].lastTried = int32(len(s.ops))
	}
}

// maxPruneDepth keeps a step cheap. Older choices had their turn at earlier steps.
const maxPruneDepth = 64

// encodeState is an exact record of where the search is.
func (s *search) encodeState() string {
	var record []byte
	for _, done := range s.next {
		record = binary.AppendUvarint(record, uint64(done))
	}
	var wanted []int32
	for _, v := range s.memory {
		if s.isValueNeeded(v) {
			wanted = append(wanted, v)
		}
	}
	slices.Sort(wanted)
	for _, v := range wanted {
		record = binary.AppendUvarint(record, uint64(v))
	}
	return string(record)
}
