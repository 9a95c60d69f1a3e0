package cluster

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unique"

	"example.com/squall/topology"
	"example.com/squall/trace"
)

// Cause is what made a node take a step.
type Cause uint8

// The causes.
const (
	Boot Cause = iota
	Receive
	Timer // also the end of a sync
	Crash // the node takes no step, but the schedule must say where it died
)

// A Step is one decision of a run: which event a node handled next, and when.
// The list of steps, the seed and the strikes determine everything else.
//
// A step keeps its number when others are deleted, and messages and random
// numbers are named after the step that made them. So what is left of a
// shortened schedule still means what it did.
type Step struct {
	Time  time.Duration
	Node  topology.ID
	Seq   uint32 // counts this node's steps from 1, across its incarnations
	Cause Cause

	From      topology.ID // for Receive: the sender,
	Sent, Nth uint32      // its step, and which of that step's messages to Node
	Timer     string      // for Timer

	// Lag says that the node had not yet heard of the faults that began in the
	// last Lag. It is 0 but for an instant after a fault starts on a real network.
	Lag time.Duration
	// Digest covers what the step received and all that it did.
	Digest uint64
}

// MessageID returns the name of the message that a Receive step took.
func (s *Step) MessageID() trace.MessageID {
	return trace.MessageID{From: s.From, To: s.Node, Step: s.Sent, Nth: s.Nth}
}

// AppendText writes the step as one line, as in
//
//	1.5ms n2#7 recv n0#3.0
//	150ms n2#8 timer "election" digest=9f0c1b2a
func (s Step) AppendText(b []byte) ([]byte, error) {
	b = append(b, strings.Replace(s.Time.String(), "µ", "u", 1)...)
	b = append(append(b, ' '), s.Node.String()...)
	b = strconv.AppendUint(append(b, '#'), uint64(s.Seq), 10)
	switch s.Cause {
	case Boot:
		b = append(b, " boot"...)
	case Crash:
		b = append(b, " crash"...)
	case Timer:
		b = strconv.AppendQuote(append(b, " timer "...), s.Timer)
	case Receive:
		b = append(append(b, " recv "...), s.From.String()...)
		b = strconv.AppendUint(append(b, '#'), uint64(s.Sent), 10)
		b = strconv.AppendUint(append(b, '.'), uint64(s.Nth), 10)
	}
	if s.Lag > 0 {
		b = fmt.Appendf(b, " lag=%dns", s.Lag)
	}
	if s.Digest != 0 {
		b = strconv.AppendUint(append(b, " digest="...), s.Digest, 16)
	}
	return b, nil
}

// MarshalText writes the same as AppendText.
func (s Step) MarshalText() ([]byte, error) { return s.AppendText(nil) }

func (s Step) String() string {
	s.Digest = 0
	text, _ := s.MarshalText()
	return string(text)
}

// UnmarshalText reads what AppendText writes. Any white space may part the words.
func (s *Step) UnmarshalText(text []byte) error {
	r := stepReader{rest: string(text)}
	*s = Step{Time: r.parseDuration(r.readToken())}
	s.Node, s.Seq = r.parseStepName(r.readToken())
	switch r.readToken() {
	case "boot":
	case "crash":
		s.Cause = Crash
	case "recv":
		sent, nth, _ := strings.Cut(r.readToken(), ".")
		s.Cause, s.Nth = Receive, uint32(r.parseNumber(nth, 10, 32))
		s.From, s.Sent = r.parseStepName(sent)
	case "timer":
		s.Cause, s.Timer = Timer, r.readQuoted()
	default:
		r.invalid = true
	}
	word := r.readToken()
	if lag, found := strings.CutPrefix(word, "lag="); found {
		s.Lag, word = r.parseDuration(lag), r.readToken()
	}
	if digest, found := strings.CutPrefix(word, "digest="); found {
		s.Digest, word = r.parseNumber(digest, 16, 64), r.readToken()
	}
	if r.invalid || word != "" {
		return fmt.Errorf("%.80q is not a step; a step looks like: 1.5ms n2#7 recv n0#3.0", text)
	}
	return nil
}

// A stepReader takes a line apart, and notes whether any part was wrong.
type stepReader struct {
	rest    string
	invalid bool
}

func (r *stepReader) recordError(err error) { r.invalid = r.invalid || err != nil }

func (r *stepReader) readToken() (word string) {
	word, r.rest = strings.TrimSpace(r.rest), ""
	if end := strings.IndexAny(word, " \t"); end >= 0 {
		word, r.rest = word[:end], word[end:]
	}
	return word
}

func (r *stepReader) readQuoted() string {
	r.rest = strings.TrimSpace(r.rest)
	quoted, _ := strconv.QuotedPrefix(r.rest) // if there is none, Unquote says so
	text, err := strconv.Unquote(quoted)
	r.recordError(err)
	r.rest = r.rest[len(quoted):]
	return unique.Make(text).Value() // so that it does not keep its line in memory
}

func (r *stepReader) parseNumber(digits string, base, bits int) uint64 {
	n, err := strconv.ParseUint(digits, base, bits)
	r.recordError(err)
	return n
}

func (r *stepReader) parseDuration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	r.invalid = r.invalid || err != nil || d < 0
	return d
}

// parseStepName reads a node and one of its steps, as in n2#7.
func (r *stepReader) parseStepName(word string) (id topology.ID, step uint32) {
	name, digits, _ := strings.Cut(word, "#")
	r.recordError(id.UnmarshalText([]byte(name)))
	return id, uint32(r.parseNumber(digits, 10, 32))
}
