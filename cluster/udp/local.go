package udp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
)

// Run implements [cluster.Runtime].
func (Runtime) Run(ctx context.Context, spec *cluster.Spec, dir string) (record *cluster.Record, err error) {
	var berths []Launcher
	for range CountProcesses(spec) {
		socket, err := reserveSocket()
		if err != nil {
			return nil, fmt.Errorf("cannot open a socket: %w", err)
		}
		b := &localLauncher{socket: socket, dir: dir, runsPrograms: spec.Prepare != nil}
		defer func() { b.tearDown(record) }()
		berths = append(berths, b)
	}
	return RunWithLaunchers(ctx, spec, dir, berths)
}

// A localLauncher is a loopback socket and a folder of this machine.
type localLauncher struct {
	socket       *reservedSocket
	dir          string
	runsPrograms bool // the nodes are programs, whose cost counts and their hosts' does not
	// journal is that of the last process, until it has been read. Where a
	// process can inherit it, it has no name, so that not even a kill leaves it behind.
	journal *os.File
}

func (b *localLauncher) Address() netip.AddrPort { return b.socket.address }
func (b *localLauncher) IsSlow() bool            { return false }
func (b *localLauncher) CountDrops() int         { return b.socket.countDrops() }

func (b *localLauncher) GetJournalPath(string) string {
	if child.CanInherit {
		return ""
	}
	return b.journal.Name()
}

func (b *localLauncher) OpenJournal(string) (io.ReadCloser, error) {
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(b.journal, 0, math.MaxInt64), b}, nil
}

// Close discards the journal.
func (b *localLauncher) Close() error {
	journal := b.journal
	b.journal = nil
	if journal == nil {
		return nil
	}
	if err := journal.Close(); err != nil || child.CanInherit {
		return err
	}
	return os.Remove(journal.Name())
}

// tearDown can only warn: the verdict does not depend on it.
func (b *localLauncher) tearDown(record *cluster.Record) {
	if err := errors.Join(b.Close(), b.socket.close()); err != nil && record != nil {
		record.Warnings = append(record.Warnings, fmt.Sprintf("cleaning up: %v", err))
	}
}

func (b *localLauncher) Start() (_ Process, err error) {
	if b.journal, err = os.CreateTemp(b.dir, "journal-"); err == nil && child.CanInherit {
		err = os.Remove(b.journal.Name())
	}
	if err != nil {
		return nil, err
	}
	started, err := child.Start[controlRequest, controlResponse](nodeProcessRole, b.socket.file, b.journal)
	if err != nil {
		return nil, err
	}
	b.socket.drain()
	return &localProcess{Process: started, ReadWriter: started.Pipes(), runsPrograms: b.runsPrograms}, nil
}

type localProcess struct {
	*child.Process[controlRequest, controlResponse]
	io.ReadWriter
	runsPrograms bool
	usage        cluster.Usage
}

func (p *localProcess) SampleUsage() {
	cpu, memory := p.usage.CPU, p.ReadPeakMemory()
	if p.runsPrograms {
		cpu, memory = p.ReadDescendantUsage()
	}
	p.usage.CPU, p.usage.PeakMemory = max(p.usage.CPU, cpu), max(p.usage.PeakMemory, memory)
}

func (p *localProcess) End() (Exit, error) {
	exit := p.Process.End()
	if !p.runsPrograms {
		p.usage.CPU = exit.State.UserTime() + exit.State.SystemTime()
	}
	return Exit{exit.State.String(), exit.Signalled(), exit.Printed, p.usage}, nil
}
