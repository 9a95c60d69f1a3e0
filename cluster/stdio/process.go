package stdio

import (
	"encoding/json/jsontext"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/load"
	"example.com/squall/node"
)

// Waits are counted in ticks, so that a pause of the host and its program does not use them up.
const pollInterval = 100 * time.Millisecond

// A process is a running program. Its pipes have goroutines of their own, so a step never waits for them.
type process struct {
	program       *Program
	id            node.ID
	cmd           *exec.Cmd
	input, output *os.File
	log           *os.File
	exited        chan struct{}

	mutex         sync.Mutex
	unsent        inputQueue
	encoder       *jsontext.Encoder // writes to unsent
	writerBusy    bool              // feed has something to write, which nothing may overtake
	lastWriteTime time.Time
	inputQueued   chan struct{}

	outputs       chan output
	wakeup        atomic.Pointer[func()]
	wakeupPending atomic.Bool
	partialLine   atomic.Pointer[string] // the start of the output after the last newline, or nil

	// The rest is for the goroutine that takes the steps.
	handshakeReplyCount int     // how many of init and the Setup it has answered
	earlyOutput         *output // what it said before that to someone else
	stepped             bool
	sequence            int64 // numbers the next input
	handshakeTimeout    *load.Timeout
	skippedReply        string         // the last body for the greeter with a wrong in_reply_to
	resetWatchdog       func()         // if set, it is called while a step waits for the program
	protocolErr         *protocolError // the first, after which it is of no more use
}

// protocolError is a program's misbehaviour. The text follows its name in a sentence.
type protocolError struct {
	kind cluster.FailureKind
	text string
}

func newContractViolation(format string, args ...any) *protocolError {
	return &protocolError{cluster.ContractViolated, fmt.Sprintf(format, args...)}
}

func (p *process) waitForExit() {
	_ = p.cmd.Wait() // the state says how it ended
	close(p.exited)
	// A child that it has left behind may hold the pipe open.
	time.AfterFunc(2*pollInterval, func() { _, _ = p.input.Close(), p.output.Close() })
}

func (p *process) kill() {
	_, _ = p.cmd.Process.Kill(), p.log.Close()
	for len(p.outputs) > 0 {
		<-p.outputs
	}
}

// formatErrorWithStderr words trouble, with the end of what the program has written to standard error.
func (p *process) formatErrorWithStderr(wrong *protocolError) string {
	const tailBytes, tailLines = 2000, 12
	p.protocolErr = wrong
	text := wrong.text
	tail := make([]byte, tailBytes)
	n := 0
	if info, err := p.log.Stat(); err == nil {
		n, _ = p.log.ReadAt(tail, max(info.Size()-tailBytes, 0))
	}
	switch lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(string(tail[:n]), "?")), "\n"); {
	case len(lines) > 1:
		return text + ". Its standard error ends:\n  " + strings.Join(lines[max(len(lines)-tailLines, 0):], "\n  ")
	case lines[0] != "":
		return text + ". Its standard error has: " + lines[0]
	default:
		return text
	}
}
