package udp

import (
	"os"
	"sync/atomic"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
)

// usageReportInterval is how stale the cost of a killed process may be, where the harness cannot see the process.
const usageReportInterval = 100 * time.Millisecond

// Serve implements [cluster.Runtime].
func (Runtime) Serve(build func(recipe []byte) (*cluster.Spec, error)) {
	if child.HasRole(nodeProcessRole) {
		ServeWithNetwork(nil, build)
	}
}

// ServeWithNetwork is the whole life of a process that a [Launcher] has started. Join is nil on loopback.
func ServeWithNetwork(join NetworkSetupFunc, build func(recipe []byte) (*cluster.Spec, error)) {
	var open atomic.Pointer[nodeProcess]
	parent := child.Connect(func(parent *child.Parent[controlRequest, controlResponse], o controlRequest) {
		if s := open.Load(); s != nil {
			s.wakeEventLoop()
		}
		if o.Confirm {
			parent.Send(controlResponse{Ready: true})
		}
	})
	s, err := newNodeProcess(parent, (<-parent.Incoming).Setup, join, build)
	if err == nil {
		open.Store(s)
		parent.Send(controlResponse{Ready: true})
		if join != nil {
			go func() {
				for range time.Tick(usageReportInterval) {
					s.reportUsage()
				}
			}()
		}
		if err = s.runEventLoop(); join != nil {
			s.reportUsage()
		}
	}
	last := controlResponse{Exiting: true}
	if err != nil {
		last.Failure = err.Error()
	}
	parent.Send(last)
	os.Exit(0)
}

func (s *nodeProcess) reportUsage() {
	cpu, memory := child.ReadUsage(os.Getpid())
	s.parent.Send(controlResponse{Usage: &processUsage{cpu, memory, s.socket.countDrops()}})
}
