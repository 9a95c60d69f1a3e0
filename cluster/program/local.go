package program

import (
	"cmp"
	"errors"
	"sync"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
	"example.com/squall/internal/load"
	"example.com/squall/trace"
)

// localLauncher launches each node as a warden process, in whose group its servers run.
type localLauncher struct{ monitor *load.Monitor }

type localProcess struct {
	agent        *child.Process[*LaunchSpec, agentEvent]
	exitStatus   chan string   // has the first
	eventsClosed chan struct{} // closed when the warden's reports have ended
	end          func() child.Exit
}

func (launcher localLauncher) Start(l *LaunchSpec, exposed func(trace.Var)) (Process, error) {
	warden, err := child.Start[*LaunchSpec, agentEvent](nodeAgentRole)
	if err != nil {
		return nil, err
	}
	launcher.monitor.AddProcessTree(warden.PID())
	_ = warden.Send(l) // if it has died, the answer says so
	if first, err := warden.Receive(); err != nil || first.Ended != "" {
		warden.KillGroup()
		return nil, errors.New(cmp.Or(first.Ended, "its process ended ("+warden.End().State.String()+")"))
	}
	p := &localProcess{agent: warden, exitStatus: make(chan string, 1), eventsClosed: make(chan struct{}), end: sync.OnceValue(warden.End)}
	go p.receiveEvents(exposed)
	return p, nil
}

func (p *localProcess) receiveEvents(exposed func(trace.Var)) {
	defer close(p.eventsClosed)
	for {
		r, err := p.agent.Receive()
		if err != nil {
			r.Ended = "its process ended (" + p.end().State.String() + ")"
		}
		if r.Ended == "" {
			exposed(r.Exposed)
			continue
		}
		p.exitStatus <- r.Ended
		return
	}
}

func (p *localProcess) Wait() string { return <-p.exitStatus }

func (p *localProcess) Pause() error {
	p.agent.Stop()
	return nil
}

func (p *localProcess) Resume() error {
	p.agent.Continue()
	return nil
}

func (p *localProcess) Kill() (usage cluster.Usage) {
	usage.CPU, usage.PeakMemory = p.agent.KillGroup()
	<-p.eventsClosed
	p.end()
	return usage
}
