// Package child starts this same binary again in a role, and talks to it. A
// child, and whatever it starts, does not outlive its parent.
package child

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	roleVariable = "SQUALL_CHILD"
	// handshakeMarker separates the conversation from anything that an init function printed.
	handshakeMarker = "\x00squall child ready\n"
)

// InheritedFD is a child's descriptor for the first file given to [Start].
const InheritedFD = 4

// A Process is a running child that is sent values of type Out and answers with values of type In.
type Process[Out, In any] struct {
	cmd        *exec.Cmd
	parentPipe io.Closer
	encoder    *gob.Encoder
	decoder    *gob.Decoder
	pipes      io.ReadWriter
	printed    *Excerpt
}

// Start starts a child, which must call [Connect] with the same role, and waits until it has.
// Where [CanInherit], it has up to two files from [InheritedFD] on.
func Start[Out, In any](role string, files ...*os.File) (*Process[Out, In], error) {
	if os.Getenv(roleVariable) != "" {
		// Otherwise each child would start children of its own, without end.
		fmt.Fprintln(os.Stderr, "this binary must call chaostest.Main from TestMain, or cli.Chaos from main, before anything else")
		os.Exit(1)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &Process[Out, In]{cmd: exec.Command(self), printed: new(Excerpt)}
	p.cmd.Env = append(os.Environ(), FormatRoleVariable(role))
	p.cmd.Stderr, p.cmd.WaitDelay = p.printed, time.Second
	input, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	pipe, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if p.parentPipe, err = startProcess(p.cmd, files); err != nil {
		return nil, fmt.Errorf("cannot start a %s process: %w", role, err)
	}
	output := bufio.NewReader(pipe)
	if !WaitForHandshake(output) {
		exit := p.End()
		return nil, NewEarlyExitError(role, exit.State.String(), exit.Printed)
	}
	p.pipes = struct {
		io.Reader
		io.Writer
	}{output, input}
	p.encoder, p.decoder = gob.NewEncoder(input), gob.NewDecoder(output)
	return p, nil
}

// FormatRoleVariable returns the variable that gives a process a role, for starting one by other means than Start.
func FormatRoleVariable(role string) string { return roleVariable + "=" + role }

// WaitForHandshake reads a child's output until it has called [Connect], and is false if it ends first.
func WaitForHandshake(output *bufio.Reader) bool {
	for {
		line, err := output.ReadString('\n')
		if err != nil || strings.HasSuffix(line, handshakeMarker) {
			return err == nil
		}
	}
}

// NewEarlyExitError is the error for a child that never greeted.
func NewEarlyExitError(role, status, printed string) error {
	cause, _, _ := strings.Cut(strings.TrimSpace(printed), "\n")
	return fmt.Errorf("a %s process ended before it was ready (%s): %s", role, status, cause)
}

// Pipes returns the gob streams to and from the child, for use in place of Send and Receive.
func (p *Process[Out, In]) Pipes() io.ReadWriter { return p.pipes }

// PID returns the process id of the child.
func (p *Process[Out, In]) PID() int { return p.cmd.Process.Pid }

// Send writes one value to the child.
func (p *Process[Out, In]) Send(value Out) error { return p.encoder.Encode(value) }

// Receive waits for the child's next value. An error means that the child has ended.
func (p *Process[Out, In]) Receive() (value In, err error) {
	err = p.decoder.Decode(&value)
	return value, err
}

// Exit describes a child that has ended.
type Exit struct {
	State   *os.ProcessState
	Printed string // the start and the end of its standard output and error
}

// Signalled reports whether a signal ended the child.
func (e Exit) Signalled() bool { return !e.State.Exited() }

// End kills the child if it still runs, and releases all that it held.
func (p *Process[Out, In]) End() Exit {
	p.Kill()
	_ = p.cmd.Wait() // the state says how it ended
	_ = p.parentPipe.Close()
	return Exit{p.cmd.ProcessState, p.printed.String()}
}

// A Parent is a child's end of the conversation.
type Parent[In, Out any] struct {
	// Incoming carries what the parent sends.
	Incoming <-chan In

	mutex   sync.Mutex
	encoder *gob.Encoder
}

// HasRole reports whether this process was started in the given role.
func HasRole(role string) bool { return os.Getenv(roleVariable) == role }

// Connect takes over standard input and output; what the program prints goes to
// standard error from then on. It calls arrived, if given, after each value is
// queued. The process exits when the parent goes away.
func Connect[In, Out any](arrived func(*Parent[In, Out], In)) *Parent[In, Out] {
	markInheritedCloseOnExec()
	output := os.Stdout
	os.Stdout = os.Stderr
	_, _ = io.WriteString(output, handshakeMarker) // with no parent, the read below fails too
	incoming := make(chan In, 4096)
	parent := &Parent[In, Out]{Incoming: incoming, encoder: gob.NewEncoder(output)}
	go func() {
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var value In
			if decoder.Decode(&value) != nil {
				os.Exit(0)
			}
			if incoming <- value; arrived != nil {
				arrived(parent, value)
			}
		}
	}()
	return parent
}

// Send writes one value to the parent.
func (p *Parent[In, Out]) Send(value Out) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := p.encoder.Encode(value); err != nil {
		panic(err)
	}
}
