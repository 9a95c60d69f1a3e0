package stdio

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"time"

	"example.com/squall/cluster"
)

const (
	// maxUnreadBytes is the most bytes of input that may wait for a program.
	maxUnreadBytes = 256 << 20
	// burstGap is the longest time between two lines of one burst.
	burstGap = 10 * time.Microsecond
)

// An inputEnvelope is the top level of a line for a program.
type inputEnvelope struct {
	ID   int64          `json:"id"`
	Src  string         `json:"src"`
	Dest string         `json:"dest"`
	Body jsontext.Value `json:"body"`
	// Only a program that takes steps gets NowMS and Seed.
	NowMS jsontext.Value `json:"now_ms,omitzero"`
	Seed  *uint64        `json:"seed,omitzero"`
}

// An inputQueue holds the bytes that have yet to be written to a program.
type inputQueue []byte

func (q *inputQueue) Write(data []byte) (int, error) {
	*q = append(*q, data...)
	return len(data), nil
}

// computeFirstSequence returns the sequence number of the first input to an incarnation that starts at startTime.
// No program takes more than one input per burstGap for long, so it exceeds those of earlier incarnations.
func computeFirstSequence(startTime time.Duration) int64 { return int64(max(startTime, 0) / burstGap) }

// writeInput completes envelope with the node's name and an id that is unique in the cluster, and queues it as a line.
func (p *process) writeInput(envelope inputEnvelope) *protocolError {
	envelope.Dest = p.program.Names[p.id]
	envelope.ID = p.sequence*int64(len(p.program.Names)) + int64(p.id)
	p.sequence++

	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := json.MarshalEncode(p.encoder, &envelope); err != nil {
		return &protocolError{cluster.LimitExceeded, fmt.Sprintf("could not be sent a message from %s (%v): %s", envelope.Src, err, formatExcerpt([]byte(envelope.Body)))}
	}
	// A lone line goes at once. Those of a burst are left to feed, which writes them together.
	if !p.writerBusy && (p.stepped || time.Since(p.lastWriteTime) > burstGap) {
		writtenBytes := writeNonblocking(p.input, p.unsent)
		p.unsent = append(p.unsent[:0], p.unsent[writtenBytes:]...)
	}
	p.lastWriteTime = time.Now()
	if len(p.unsent) == 0 {
		return nil
	}
	p.writerBusy = true
	select {
	case p.inputQueued <- struct{}{}:
	default:
	}
	if len(p.unsent) > maxUnreadBytes {
		return &protocolError{cluster.LimitExceeded, fmt.Sprintf("has more unread input than Squall's limit of %d MiB", maxUnreadBytes>>20)}
	}
	return nil
}

// runInputWriter writes the queued input that write could not, until the program exits.
func (p *process) runInputWriter() {
	var batch inputQueue
	for {
		select {
		case <-p.inputQueued:
		case <-p.exited:
			return
		}
		p.mutex.Lock()
		batch, p.unsent = p.unsent, batch[:0]
		p.mutex.Unlock()
		_, _ = p.input.Write(batch) // a program that has ended is reported by read
		p.mutex.Lock()
		p.writerBusy = len(p.unsent) > 0
		p.mutex.Unlock()
	}
}
