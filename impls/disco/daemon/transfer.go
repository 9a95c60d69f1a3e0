package daemon

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A message too long for a datagram is cut into numbered fragments, each sent
// until it has a receipt. One such transfer at a time is under way to each host.

const (
	// FragmentSize keeps a window of fragments within the smallest usual socket buffer.
	FragmentSize = 8 << 10
	maxFragments = MaxText/FragmentSize + 1
	windowSize   = 16
	// reorderThreshold is how many later fragments must arrive before one counts as lost.
	reorderThreshold = 3
	// maxBufferedBytes bounds the bytes of unfinished transfers in each direction.
	maxBufferedBytes = 4 * MaxText
	// staleIDRange is how far below the current transfer's id those of its predecessors lie.
	staleIDRange = 1 << 32
)

type transfers struct {
	lastID                       int64
	outgoingBytes, incomingBytes int // bytes
}

type outgoing struct {
	id           int64
	message      string // without its line feed
	received     []bool
	missingCount int
	unsent       []int64
	inFlight     []int64 // oldest first
	stalled      bool    // no receipt has come since the last tick
}

type incoming struct {
	id             int64
	fragments      []string // nil once it is delivered or abandoned
	missingCount   int
	bytes          int
	idleHeartbeats int // beats
}

func (d *Daemon) startTransfer(to *Host, datagram string) error {
	message := strings.TrimSuffix(datagram, "\n")
	count := (len(message) + d.config.Fragment - 1) / d.config.Fragment
	if count > maxFragments {
		return fmt.Errorf("it needs over %d fragments", maxFragments)
	}
	if d.outgoingBytes+len(message) > maxBufferedBytes {
		return fmt.Errorf("%d MiB of long messages are waiting already", d.outgoingBytes>>20)
	}
	d.lastID, d.outgoingBytes = d.lastID+1, d.outgoingBytes+len(message)
	o := &outgoing{id: d.lastID, message: message, received: make([]bool, count), missingCount: count}
	for i := range int64(count) {
		o.unsent = append(o.unsent, i)
	}
	to.outgoing = append(to.outgoing, o)
	d.fillWindow(to)
	return nil
}

func (d *Daemon) fillWindow(to *Host) {
	if len(to.outgoing) == 0 {
		return
	}
	for o := to.outgoing[0]; len(o.unsent) > 0 && len(o.inFlight) < windowSize; o.unsent = o.unsent[1:] {
		if i := o.unsent[0]; !o.received[i] {
			text := o.message[int(i)*d.config.Fragment:]
			d.transport.Send(to.Address, Network.Format(Fragment, text[:min(len(text), d.config.Fragment)], o.id, i, int64(len(o.received))))
			o.inFlight = append(o.inFlight, i)
		}
	}
}

// markLost has the oldest n fragments in flight sent again.
func (o *outgoing) markLost(n int) {
	o.unsent, o.inFlight = append(o.unsent, o.inFlight[:n]...), o.inFlight[n:]
}

func (d *Daemon) handleReceipt(from *Host, line Line) {
	id, index := line.Numbers[0], line.Numbers[1]
	if len(from.outgoing) == 0 {
		return
	}
	o := from.outgoing[0]
	if id != o.id || index >= int64(len(o.received)) || o.received[index] {
		return
	}
	o.received[index], o.stalled = true, false
	if place := slices.Index(o.inFlight, index); place >= 0 {
		o.inFlight = slices.Delete(o.inFlight, place, place+1)
		o.markLost(max(place-reorderThreshold+1, 0))
	}
	o.missingCount--
	if o.missingCount == 0 {
		from.outgoing, d.outgoingBytes = slices.Delete(from.outgoing, 0, 1), d.outgoingBytes-len(o.message)
	}
	d.fillWindow(from)
}

// Tick resends the fragments of each transfer that has stood still since the last tick.
func (d *Daemon) Tick() {
	for _, h := range d.hosts {
		if len(h.outgoing) == 0 {
			continue
		}
		o := h.outgoing[0]
		if o.stalled {
			o.markLost(len(o.inFlight))
			d.fillWindow(h)
		}
		o.stalled = true
	}
}

func (d *Daemon) handleFragment(from *Host, line Line) error {
	id, index, count, in := line.Numbers[0], line.Numbers[1], int(line.Numbers[2]), &from.incoming
	switch {
	case int(index) >= count || line.Text == "":
		return errors.New("the fragment is empty, or beyond its count")
	case id < in.id && in.id-id < staleIDRange:
		return nil // a late copy
	case id != in.id:
		d.dropIncoming(from)
		*in = incoming{id: id, fragments: make([]string, count), missingCount: count}
	}
	switch {
	case in.fragments == nil:
	case count != len(in.fragments):
		return errors.New("the fragment's count differs from that of the others")
	case in.fragments[index] != "":
	case d.incomingBytes+len(line.Text) > maxBufferedBytes:
		return fmt.Errorf("%d MiB of long messages are unfinished already", d.incomingBytes>>20)
	default:
		in.fragments[index], in.missingCount, in.idleHeartbeats = line.Text, in.missingCount-1, 0
		in.bytes, d.incomingBytes = in.bytes+len(line.Text), d.incomingBytes+len(line.Text)
	}
	d.transport.Send(from.Address, Network.Format(Receipt, "", id, index))
	if in.fragments == nil || in.missingCount > 0 {
		return nil
	}
	message, err := Network.Parse(strings.Join(append(in.fragments, "\n"), ""))
	d.dropIncoming(from)
	if err != nil || message.Verb != Direct && message.Verb != ToAll {
		return errors.New("the fragments do not make a message between services")
	}
	d.deliverMessage(from, message)
	return nil
}

// ageIncoming frees a transfer whose sender has given it up.
func (d *Daemon) ageIncoming(h *Host) {
	h.incoming.idleHeartbeats++
	if h.incoming.idleHeartbeats > 2*MaxMissedHeartbeats {
		d.dropIncoming(h)
	}
}

func (d *Daemon) dropIncoming(h *Host) {
	d.incomingBytes -= h.incoming.bytes
	h.incoming = incoming{id: h.incoming.id}
}

func (d *Daemon) abandonTransfers(h *Host) {
	d.dropIncoming(h)
	for _, o := range h.outgoing {
		d.outgoingBytes -= len(o.message)
	}
}
