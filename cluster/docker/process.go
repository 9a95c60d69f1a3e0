package docker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"example.com/squall/cluster"
	"example.com/squall/internal/quantity"
)

// killedStatus is how the engine reports SIGKILL.
const killedStatus = 128 + 9

// A process is one run of a container, with the harness attached to its standard streams.
type process struct {
	api          client.APIClient
	id           string
	limit        cluster.Limit
	streams      client.HijackedResponse
	outputClosed chan struct{} // closed when its output has ended

	paused  bool
	killed  atomic.Bool
	failure error // the engine's first refusal
}

func startProcess(api client.APIClient, id string, limit cluster.Limit, stdout, stderr io.Writer) (*process, error) {
	ctx, cancel := newRequestContext()
	defer cancel()
	attached, err := api.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return nil, fmt.Errorf("cannot attach to its container: %w", err)
	}
	p := &process{api: api, id: id, limit: limit, streams: attached.HijackedResponse, outputClosed: make(chan struct{})}
	go func() {
		_, _ = stdcopy.StdCopy(stdout, stderr, p.streams.Reader) // however that ends, wait says what became of the container
		p.streams.Close()
		close(p.outputClosed)
	}()
	if _, err := api.ContainerStart(ctx, id, client.ContainerStartOptions{}); err != nil {
		p.streams.Close()
		return nil, fmt.Errorf("cannot start its container: %w", err)
	}
	return p, nil
}

func (p *process) Kill() {
	select {
	case <-p.outputClosed: // it has ended by itself
	default:
		p.killed.Store(true)
		p.sendControlRequest("kill", func(ctx context.Context) error {
			_, err := p.api.ContainerKill(ctx, p.id, client.ContainerKillOptions{Signal: "KILL"})
			return err
		})
	}
}

func (p *process) Stop() {
	p.paused = p.paused || p.sendControlRequest("pause", func(ctx context.Context) error {
		_, err := p.api.ContainerPause(ctx, p.id, client.ContainerPauseOptions{})
		return err
	})
}

func (p *process) Continue() {
	p.paused = p.paused && !p.sendControlRequest("unpause", func(ctx context.Context) error {
		_, err := p.api.ContainerUnpause(ctx, p.id, client.ContainerUnpauseOptions{})
		return err
	})
}

// sendControlRequest reports whether the engine did as asked. A conflict says that the process has ended by
// itself. After any other refusal the run is not what its plan says, so it is made to end with an error.
func (p *process) sendControlRequest(verb string, ask func(context.Context) error) bool {
	ctx, cancel := newRequestContext()
	defer cancel()
	err := ask(ctx)
	if err != nil && !errdefs.IsConflict(err) {
		p.failure = cmp.Or(p.failure, fmt.Errorf("cannot %s its container: %w", verb, err))
		p.streams.Close()
	}
	return err == nil
}

// wait returns the exit status. To run out of a memory limit says nothing about the node, and so is an error.
func (p *process) wait() (int64, error) {
	<-p.outputClosed
	ctx, cancel := newRequestContext()
	defer cancel()
	waiting := p.api.ContainerWait(ctx, p.id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case err := <-waiting.Error:
		return 0, fmt.Errorf("lost its container: %w", err)
	case ended := <-waiting.Result:
		if ended.StatusCode == killedStatus && !p.killed.Load() && p.limit.Memory > 0 {
			return 0, fmt.Errorf("its container was killed, most likely for going over its memory limit of %v; raise that", quantity.DiskSize(p.limit.Memory))
		}
		return ended.StatusCode, nil
	}
}
