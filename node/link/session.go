package link

import (
	"cmp"
	"slices"
	"time"
)

// resendInterval is the period of the retransmission timer.
const resendInterval = 10 * time.Millisecond

// ticks is a time or a duration, in periods of the retransmission timer.
type ticks int

const (
	// A message is retransmitted after a round trip plus a backoff. The backoff doubles from initialBackoff
	// to steadyBackoff, and then grows as the message's age over ageDivisor, up to maxBackoff.
	initialBackoff ticks = 2
	steadyBackoff  ticks = 16
	maxBackoff     ticks = 100
	ageDivisor           = 4
	// unresponsiveTimeout is how long after a round trip a peer that acknowledges nothing counts as unresponsive.
	unresponsiveTimeout ticks = 64
	// windowSize is how many of the oldest unacknowledged messages may be retransmitted. First transmissions are not limited.
	windowSize = 512
)

// A session is the state shared with one incarnation of one peer.
type session struct {
	incarnation int
	roundTrip   ticks
	sent        uint64
	// pending is in order of Seq. Only entries past the first windowSize may be acknowledged.
	pending     []*pendingMessage
	silentSince ticks // the last acknowledgement, or when pending stopped being empty

	floor               uint64          // every Seq below it was delivered
	deliveredAboveFloor map[uint64]bool // the delivered Seqs above floor
}

type pendingMessage struct {
	data                   data
	sentAt, dueAt, backoff ticks
	acknowledged           bool
}

func (m *pendingMessage) backOff(now, roundTrip ticks) {
	limit := max(steadyBackoff, (now-m.sentAt)/ageDivisor)
	m.backoff = min(2*m.backoff, limit, maxBackoff)
	m.dueAt = now + roundTrip + m.backoff
}

func newSession(incarnation int) *session {
	return &session{incarnation: incarnation, deliveredAboveFloor: map[uint64]bool{}}
}

// enqueue keeps d, whose Seq must be s.sent, until it is acknowledged.
func (s *session) enqueue(d data, now ticks) {
	if len(s.pending) == 0 {
		s.silentSince = now
	}
	s.pending = append(s.pending, &pendingMessage{data: d, sentAt: now, dueAt: now + s.roundTrip + initialBackoff, backoff: initialBackoff})
	s.sent++
}

// getWindow returns the messages that may be retransmitted. An unresponsive peer is probed with the oldest alone.
func (s *session) getWindow(now ticks) []*pendingMessage {
	size := windowSize
	if now-s.silentSince > s.roundTrip+unresponsiveTimeout {
		size = 1
	}
	return s.pending[:min(size, len(s.pending))]
}

// acknowledge handles the acknowledgement of seq, and returns the message that enters the window as a result, or nil.
func (s *session) acknowledge(seq uint64, now ticks) *pendingMessage {
	s.silentSince = now
	index, found := slices.BinarySearchFunc(s.pending, seq, func(m *pendingMessage, seq uint64) int {
		return cmp.Compare(m.data.Header.Seq, seq)
	})
	if !found || s.pending[index].acknowledged {
		return nil
	}
	// A loss inflates the sample, so the estimate rises by one tick at most and falls at once.
	s.roundTrip = min(now-s.pending[index].sentAt, s.roundTrip+1)
	s.pending[index].acknowledged = true
	if index >= windowSize {
		return nil
	}
	s.removeAcknowledged(index)
	if len(s.pending) < windowSize {
		return nil
	}
	s.removeAcknowledged(windowSize - 1)
	if len(s.pending) < windowSize {
		return nil
	}
	return s.pending[windowSize-1]
}

// removeAcknowledged removes the run of acknowledged entries that starts at index. It moves
// the entries before the run, so its cost does not depend on the length of the backlog.
func (s *session) removeAcknowledged(index int) {
	count := 0
	for index+count < len(s.pending) && s.pending[index+count].acknowledged {
		count++
	}
	copy(s.pending[count:], s.pending[:index])
	clear(s.pending[:count])
	s.pending = s.pending[count:]
}

// markDelivered records seq as delivered, and reports whether it is new.
func (s *session) markDelivered(seq uint64) bool {
	if seq < s.floor || s.deliveredAboveFloor[seq] {
		return false
	}
	s.deliveredAboveFloor[seq] = true
	for s.deliveredAboveFloor[s.floor] {
		delete(s.deliveredAboveFloor, s.floor)
		s.floor++
	}
	return true
}
