// Package program tests code that was not written for Squall: unmodified
// servers, and ordinary Go with its goroutines, clocks and sockets.
//
// Each node is a process group. A crash is SIGKILL and a pause is SIGSTOP. Its
// peers reach it through a proxy, which finds out who is calling and applies the
// nemesis to that link. The seed repeats a run's plan and operations, but not the run.
//
// A [cluster.Program] names the commands, and [Go] holds what is written in Go:
//
//	harness.Algorithm{Name: "gossip", Code: program.Go{Main: gossip}, Workload: workloads.Views()}
//	harness.Algorithm{Name: "store", Code: program.Go{Connect: connect}} // its scenario has the commands
package program

import (
	"context"
	"errors"

	"example.com/squall/cluster"
)

// Go is the part of a program that is written in Go. Either function may be left out.
type Go struct {
	// Main is called in each node's own process, and again after each crash. It may run
	// for ever, or return nil and leave its goroutines running. An error or a panic fails the run.
	Main func(*Node) error
	// Connect returns a client of one node. It is called for each client and node before the clock starts, and again after an unknown outcome.
	Connect func(context.Context, Member) (Client, error)
}

// HasFunctions implements [cluster.Code].
func (g Go) HasFunctions() (nodes, clients bool) { return g.Main != nil, g.Connect != nil }

func getGoCode(spec *cluster.Spec) Go {
	if code, ok := spec.Program.Code.(*Go); ok {
		return *code
	}
	code, _ := spec.Program.Code.(Go)
	return code
}

// A Client performs one operation at a time. It must not retry a write, which could then happen twice.
type Client interface {
	// Do should give up when ctx is done. An error means that the outcome is unknown, unless it is [ErrRefused].
	Do(ctx context.Context, op Op) (Answer, error)
	Close() error
}

type (
	// An Op is what a client is asked to do.
	Op = cluster.Op
	// An Answer is what an operation that happened has seen.
	Answer = cluster.Answer
)

// ErrRefused says that an operation has not happened and never will. After a timeout it is not believed.
var ErrRefused = errors.New("refused")

// Runtime is the "program" runtime. A binary that uses it must call Serve first thing.
type Runtime struct {
	// Launcher starts the nodes. By default they are processes of this machine.
	Launcher Launcher
}

const maxNodes = 64

// Name implements [cluster.Runtime].
func (Runtime) Name() string { return "program" }

// MaxNodes implements [cluster.Runtime].
func (Runtime) MaxNodes() int { return maxNodes }
