package cluster

import (
	"slices"

	"example.com/squall/node"
)

// An ExternalEnv is the [node.Env] of a node that stands for a program outside its
// host. Every Env that a host makes is one.
type ExternalEnv interface {
	node.Env
	// IsTwin reports whether this is a traitor's second copy.
	IsTwin() bool
	// RegisterWakeup returns a function that any goroutine may call, to have fire
	// called as a step of its own. Only a real runtime has doorbells, and the
	// simulator cannot follow a run in which one has rung.
	RegisterWakeup(fire func()) (ring func())
	// ResetWatchdog tells the watchdog that the step is waiting for the program, and has a limit of its own.
	ResetWatchdog()
	// ReportFailure ends the step, and the run, with a finding. The text follows the node's name in a sentence.
	ReportFailure(kind FailureKind, text string)
}

// A CallbackQueue is an [Transport] that takes work from other goroutines.
type CallbackQueue interface {
	// Enqueue has call made soon, between two steps.
	Enqueue(call func())
}

// A NodeConfig is where a node is about to run.
type NodeConfig struct {
	Node node.ID
	// Dir is the folder of a real run, and "" in the simulator.
	Dir string
}

// wakeupTimerName names the steps that a program outside has prompted.
const wakeupTimerName = "doorbell"

func (p *layerEnv) IsTwin() bool { return p.stack.isTwin }

func (p *layerEnv) ResetWatchdog() { p.host.spec.Watchdog.beginStep() }

func (p *layerEnv) ReportFailure(kind FailureKind, text string) { panic(contractViolation{kind, text}) }

func (p *layerEnv) RegisterWakeup(fire func()) func() {
	h := p.host
	porter, ok := h.transport.(CallbackQueue)
	if !ok {
		panic(newContractViolation("acts by its own timers, which only a real runtime can carry"))
	}
	ring := func() {
		if p.stack == h.stack || p.stack == h.byzantine.twin {
			p.postTimer(p.prefix+wakeupTimerName, 0, fire)
		}
	}
	return func() { porter.Enqueue(ring) }
}

// IsReplayable reports whether the simulator can follow a run of the spec that took these steps.
func (s *Spec) IsReplayable(steps []Step) bool {
	if s.Program != nil {
		return false
	}
	return s.Prepare == nil || !slices.ContainsFunc(steps, func(s Step) bool { return s.Timer == wakeupTimerName })
}

var _ ExternalEnv = (*layerEnv)(nil)
