package udp

import (
	"io"
	"net/netip"

	"example.com/squall/cluster"
)

// A Launcher is where one nodeProcess lives, through all its incarnations. This
// package's own are on loopback. A runtime that stands over it brings others.
type Launcher interface {
	// Address is the same for every incarnation.
	Address() netip.AddrPort
	// Start starts this binary again, and returns when it has connected as a child.
	Start() (Process, error)
	// IsSlow says that starts, kills and pauses take so long that the run's clock must stop for them.
	IsSlow() bool
	// GetJournalPath returns the path, as the process last started sees it, of the journal
	// of that name. It is "" if the process has inherited the file.
	GetJournalPath(name string) string
	// OpenJournal reads the journal of that name, once its process has ended.
	OpenJournal(name string) (io.ReadCloser, error)
	// CountDrops returns the datagrams that the kernel has dropped, beyond those that a process has reported.
	CountDrops() int
}

// A Process is one incarnation of a nodeProcess. Reading from it fails once it has ended.
type Process interface {
	io.ReadWriter
	// SampleUsage notes what can be read only while the process lives.
	SampleUsage()
	Kill()
	Stop()
	Continue()
	// End kills the process if it still runs, and releases all that it held.
	// An error means that it could not be controlled as was asked.
	End() (Exit, error)
}

// Exit describes a process that has ended.
type Exit struct {
	Status    string // as in "exit status 2"
	Signalled bool
	Printed   string
	Usage     cluster.Usage // zero if only the process itself could tell
}

// A Filter is the packet filter of a nodeProcess that has a network of its own.
// A write that the filter drops fails with a permission error.
type Filter interface {
	// Block drops what this nodeProcess sends to these addresses from now on, and nothing else.
	Block(peers []netip.Addr) error
}

// NetworkSetupFunc readies a nodeProcess's own network, given its address and those of all stations.
type NetworkSetupFunc func(self netip.AddrPort, all []netip.AddrPort) (Filter, error)

// CountProcesses returns how many berths a run needs: one for each node, and then one for all the clients.
func CountProcesses(spec *cluster.Spec) int { return spec.NodeCount() + min(spec.Clients, 1) }
