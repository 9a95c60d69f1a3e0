package cluster

import (
	"slices"
	"time"

	"example.com/squall/history"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A Program describes nodes that were not written for Squall. Package
// cluster/program runs them, and says what their templates can hold.
type Program struct {
	// Workload is "kv", "register", "set" or "views", unless the algorithm has its own.
	Workload string `yaml:"workload,omitempty"`
	// Ports names the ports that each node gets, for TCP and UDP alike. By default there is one, "peer".
	Ports   []string `yaml:"ports,omitempty,flow"`
	Servers []Server `yaml:"servers,omitempty"`
	// Client is the command of a client that is not written in Go.
	Client []string `yaml:"client,omitempty,flow"`
	// Timeout is how long a client waits for an answer.
	Timeout time.Duration `yaml:"timeout,omitempty"`
	// Recovery is how long the healed cluster is left alone before it is judged.
	Recovery time.Duration `yaml:"recovery,omitempty"`
	// Home is where relative commands are found: by default, the scenario's folder.
	Home string `yaml:"home,omitempty"`
}

// HasImages reports whether a server runs in a container.
func (p *Program) HasImages() bool {
	return slices.ContainsFunc(p.Servers, func(s Server) bool { return s.Image != "" })
}

// A Server is one process of a node. All its texts are templates.
type Server struct {
	// Image, if given, is run in a container, and Command then replaces its CMD. It is no template.
	Image   string   `yaml:"image,omitempty"`
	Command []string `yaml:"command,omitempty,flow"`
	// Nodes run it; all do, if there are none.
	Nodes []topology.ID     `yaml:"nodes,omitempty,flow"`
	Env   map[string]string `yaml:"env,omitempty"`
	// Files are written into the node's folder before its first start.
	Files map[string]string `yaml:"files,omitempty"`
	Ready Readiness         `yaml:"ready,omitempty"`
}

// Readiness says when a server is ready. All that is given must hold.
type Readiness struct {
	TCP     string   `yaml:"tcp,omitempty"`          // this address takes a connection
	HTTP    string   `yaml:"http,omitempty"`         // this URL answers with a status of 2xx
	Log     string   `yaml:"log,omitempty"`          // what the node has printed since it started matches this pattern
	Command []string `yaml:"command,omitempty,flow"` // this exits with 0
	// Within is how long that may take.
	Within time.Duration `yaml:"within,omitempty"`
}

// Code is the part of a program that is written in Go. Package cluster/program has the one kind.
type Code interface {
	// HasFunctions says whether it has a function for the nodes, and one that makes clients.
	HasFunctions() (nodes, clients bool)
}

// A ProgramConfig is what a runtime needs, besides the rest of the [Spec], to test a program.
type ProgramConfig struct {
	Program
	Code    Code // nil if there is none
	Options map[string]string
	// Calls returns the clients' operations, in order of their time.
	Calls func() []Call
	// HasConverged is set if the workload asks only that something comes true in the end.
	HasConverged func(*Record) bool
}

// A ProgramValidator is a [Runtime] for programs.
type ProgramValidator interface {
	// ValidateProgram returns what is wrong with a spec's ProgramConfig, and its key under "program".
	ValidateProgram(*Spec) (key string, err error)
}

// A Call is an operation that a program's client will make.
type Call struct {
	Op
	Client int
	At     time.Duration
	Node   topology.ID
	// Invoke is its call in the history, and Return gives its success there.
	Invoke history.Event
	Return func(Answer) history.Event
	// Validate returns an error if an answer cannot belong to this operation, which is a bug in the client.
	Validate func(Answer) error
}

// An Op is what a program's client is asked to do.
type Op struct {
	F     string `json:"f"`
	Key   int    `json:"key"`
	From  int    `json:"from"` // what a compare-and-set expects
	Value int    `json:"value"`
}

// An Answer is what an operation that happened has seen.
type Answer struct {
	Value  int   // 0 for a key that was never written
	Values []int // of a set
	// Mismatch says that a compare-and-set found Value, and so changed nothing.
	Mismatch bool
}

// NewVariable returns a variable as [node.Env] would expose it, and panics where that would.
func NewVariable(name string, value any) trace.Var {
	return trace.Var{Name: name, Value: normalizeValue(name, value)}
}

// AppendRestart records that a node which had crashed is running again.
func (r *Record) AppendRestart(id topology.ID, at time.Duration) {
	r.Trace = append(r.Trace, newCrashEvent(id, at, false))
}
