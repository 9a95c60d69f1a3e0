package host

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"example.com/squall/impls/disco/daemon"
)

var errLineTooLong = fmt.Errorf("the line is over the limit of %d MiB", daemon.MaxText>>20)

// readLine returns a line with its line feed. Of one that is too long it returns the start, and skips the rest.
func readLine(reader *bufio.Reader) (string, error) {
	var pieces []string
	for length := 0; ; {
		piece, err := reader.ReadSlice('\n')
		length += len(piece)
		if length <= maxLine {
			pieces = append(pieces, string(piece))
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil && length > maxLine:
			return pieces[0], errLineTooLong
		default:
			return strings.Join(pieces, ""), err
		}
	}
}

const (
	// maxBacklog is how many bytes a service may leave unread.
	maxBacklog = 4 * daemon.MaxText
	// lineOverhead is about what a waiting line takes besides its bytes.
	lineOverhead = 64
)

// An outbox writes to a connection without ever keeping its caller waiting.
type outbox struct {
	conn net.Conn

	mutex   sync.Mutex
	changed sync.Cond
	pending []string
	backlog int
	closed  bool
}

func newOutbox(conn net.Conn) *outbox {
	o := &outbox{conn: conn}
	o.changed.L = &o.mutex
	go o.runWriter()
	return o
}

// enqueue closes the connection, and says so, if the other side has fallen too far behind.
func (o *outbox) enqueue(lines string) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.closed {
		return nil
	}
	defer o.changed.Signal()
	o.backlog += len(lines) + lineOverhead
	if o.backlog > maxBacklog {
		o.closed, o.pending = true, nil
		o.conn.Close()
		return fmt.Errorf("it has left %d MiB unread", maxBacklog>>20)
	}
	o.pending = append(o.pending, lines)
	return nil
}

func (o *outbox) close() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.closed = true
	o.changed.Signal()
}

func (o *outbox) runWriter() {
	writer := bufio.NewWriterSize(o.conn, 1<<16)
	for written := 0; ; {
		batch := o.waitForBatch(written)
		if batch == nil {
			return
		}
		written = 0
		for _, lines := range batch {
			_, _ = writer.WriteString(lines) // Flush returns its error
			written += len(lines) + lineOverhead
		}
		if writer.Flush() != nil {
			o.conn.Close()
			return
		}
	}
}

// waitForBatch waits for more to write, and returns nil once the outbox is closed.
func (o *outbox) waitForBatch(written int) (batch []string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for o.backlog -= written; len(o.pending) == 0 && !o.closed; {
		o.changed.Wait()
	}
	batch, o.pending = o.pending, nil
	return batch
}

// A rateLimitedLog is a log that a flood of garbage cannot make fill a disk.
type rateLimitedLog struct {
	output io.Writer

	mutex       sync.Mutex
	windowStart time.Time
	count       int
}

func (j *rateLimitedLog) printf(format string, args ...any) {
	const perSecond = 20
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if time.Since(j.windowStart) > time.Second {
		j.windowStart, j.count = time.Now(), 0
	}
	j.count++
	if j.count <= perSecond {
		fmt.Fprintf(j.output, format+"\n", args...)
	} else if j.count == perSecond+1 {
		fmt.Fprintln(j.output, "further warnings of this second are left out")
	}
}
