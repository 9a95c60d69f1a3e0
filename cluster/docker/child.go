package docker

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/moby/moby/client"

	"example.com/squall/cluster"
	"example.com/squall/cluster/udp"
	"example.com/squall/internal/child"
)

// A childProcess is this binary, started again in a container. It is a [udp.Process].
type childProcess struct {
	*process
	io.Reader
	io.Writer
	printed child.Excerpt
}

// startChild returns when the container's process has connected.
func startChild(api client.APIClient, id string, limit cluster.Limit) (p *childProcess, err error) {
	pipe, stdout := io.Pipe()
	output := bufio.NewReader(pipe)
	p = &childProcess{Reader: output}
	if p.process, err = startProcess(api, id, limit, stdout, &p.printed); err != nil {
		return nil, err
	}
	p.Writer = p.streams.Conn
	go func() {
		<-p.outputClosed
		_ = stdout.Close() // it never fails
	}()
	if !child.WaitForHandshake(output) {
		exit, err := p.End()
		return nil, cmp.Or(err, child.NewEarlyExitError("container's", exit.Status, exit.Printed))
	}
	return p, nil
}

// SampleUsage leaves it to the process to report its cost, as the engine takes up to a second to.
func (p *childProcess) SampleUsage() {}

// End waits for the container to stop, which it does at the latest when its input ends.
func (p *childProcess) End() (udp.Exit, error) {
	if p.failure != nil {
		return udp.Exit{}, p.failure
	}
	p.streams.Close()
	_, _ = io.Copy(io.Discard, p) // what is unread would hold up its end
	status, err := p.wait()
	return udp.Exit{Status: fmt.Sprint("exit status ", status), Signalled: status == killedStatus, Printed: p.printed.String()}, err
}
