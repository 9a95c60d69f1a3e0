package program

import (
	"net/netip"

	"example.com/squall/cluster"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A Launcher starts nodes somewhere, and can tell their sockets apart.
type Launcher interface {
	// Start starts an incarnation, and does not wait for it to be ready.
	// A node written in Go calls exposed, from one goroutine and not after Kill has returned.
	Start(l *LaunchSpec, exposed func(trace.Var)) (Process, error)
	// IdentifyCaller returns the node that has made a connection, or any client if none has, or false
	// if it cannot be told. Running has each node's process, or nil for one that is down.
	IdentifyCaller(c Connection, running []Process) (topology.ID, bool)
}

// A Connection is one that a node's proxy has taken, or a new source of datagrams.
type Connection struct {
	Network  string // "tcp" or "udp"
	From, To netip.AddrPort
}

// A LaunchSpec is what one incarnation of a node runs.
type LaunchSpec struct {
	Nodes       Members
	Index       int
	Incarnation int
	// Servers have their templates filled in, and their files written.
	Servers []cluster.Server
	// Log is the path of the file to which all that they print is added.
	Log string
	// EncodedScenario is set if the node runs Go's Main, and lets its process find that.
	EncodedScenario []byte
}

// Member returns the node that is launched.
func (l *LaunchSpec) Member() Member { return l.Nodes[l.Index] }

// A Process is one incarnation of a node: all its servers, and whatever they start.
type Process interface {
	Pause() error
	Resume() error
	// Wait returns when any part of it has ended, and says how, as in "etcd ended (exit status 1)".
	Wait() string
	// Kill ends all of it, paused or not, and waits until its ports are free. It is called once.
	Kill() cluster.Usage
}
