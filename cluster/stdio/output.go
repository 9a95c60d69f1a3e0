package stdio

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"syscall"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/load"
	"example.com/squall/internal/textfile"
)

const (
	maxLine         = 15 << 20
	maxPendingLines = 1024 // lines that may wait for the host before the program is held up
	readSize        = 64 << 10
)

// An output is a line of the program's, or what is wrong with it.
type output struct {
	line
	protocolErr *protocolError
}

// runOutputReader passes on the program's lines, up to its first trouble.
func (p *process) runOutputReader() {
	p.enqueueOutput(output{protocolErr: p.readLines()})
	p.wakeHost()
}

// readLines waits for each newline without a timeout: a program may write it long after its message.
func (p *process) readLines() *protocolError {
	text := textfile.Decode(bufio.NewReaderSize(p.output, readSize))
	var buffer []byte
	for {
		buffer = slices.Grow(buffer, readSize)
		oldLength := len(buffer)
		byteCount, err := text.Read(buffer[oldLength:cap(buffer)])
		buffer = buffer[:oldLength+byteCount]
		if newline := bytes.LastIndexByte(buffer[oldLength:], '\n'); newline >= 0 {
			end := oldLength + newline + 1
			if violation := p.enqueueLines(buffer[:end]); violation != nil {
				return violation
			}
			buffer = append(buffer[:0], buffer[end:]...)
		}
		switch {
		case len(buffer) > maxLine:
			return &protocolError{cluster.LimitExceeded, fmt.Sprintf("wrote a line longer than Squall's limit of %d MiB: %s", maxLine>>20, formatExcerpt(buffer))}
		case err != nil:
			return p.explainEndOfOutput(buffer)
		case len(buffer) > 0:
			p.partialLine.Store(new(formatExcerpt(buffer)))
		default:
			p.partialLine.Store(nil)
		}
	}
}

func (p *process) enqueueLines(lines []byte) *protocolError {
	defer p.wakeHost()
	for text := range bytes.Lines(lines) {
		text = bytes.TrimSpace(text)
		if len(text) == 0 {
			continue
		}
		message, violation := parseLine(text)
		if violation != nil {
			return violation
		}
		p.enqueueOutput(output{line: message})
	}
	return nil
}

func (p *process) enqueueOutput(o output) {
	if len(p.outputs) == maxPendingLines {
		p.wakeHost()
	}
	p.outputs <- o
}

// wakeHost tells the host that there is output, unless it has yet to answer the last ring.
func (p *process) wakeHost() {
	if doorbell := p.wakeup.Load(); doorbell != nil && !p.wakeupPending.Swap(true) {
		(*doorbell)()
	}
}

func (p *process) explainEndOfOutput(partialLine []byte) *protocolError {
	result := &protocolError{cluster.Panicked, "closed its standard output"}
	select {
	case <-p.exited:
		result.text = fmt.Sprintf("ended (%v), and a node must run until it is stopped", p.cmd.ProcessState)
		if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGKILL {
			result = &protocolError{cluster.LimitExceeded, "was killed by a SIGKILL that no fault sent; the machine may be out of memory"}
		}
	case <-time.After(time.Second):
	}
	if len(partialLine) > 0 {
		result.text += "; it wrote, with no newline: " + formatExcerpt(partialLine)
	}
	return result
}

// newTimeout returns a timeout that does not count the time in which the program waits for a CPU.
func (p *process) newTimeout(duration time.Duration) *load.Timeout {
	return load.NewTimeout(p.cmd.Process.Pid, duration)
}

// waitForOutput returns the next output, or false if timeout expires first.
func (p *process) waitForOutput(timeout *load.Timeout) (output, bool) {
	if len(p.outputs) > 0 {
		return <-p.outputs, true
	}
	for {
		select {
		case o := <-p.outputs:
			return o, true
		case <-time.After(pollInterval):
		}
		if p.resetWatchdog != nil {
			p.resetWatchdog()
		}
		if timeout.Advance(pollInterval) {
			return output{}, false
		}
	}
}
