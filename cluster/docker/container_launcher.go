package docker

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"path"

	"github.com/moby/moby/client"

	"example.com/squall/cluster"
	"example.com/squall/cluster/udp"
)

const (
	nodePort = 7000
	// journalDirectory is a volume, and not a folder of the host, which the engine may not share.
	journalDirectory = "/journals"
)

// A containerLauncher is one station's container, which each incarnation starts again. It is a [udp.Launcher].
type containerLauncher struct {
	session *dockerSession
	name    string
	address netip.AddrPort
	limit   cluster.Limit
	id      string // of the container, once there is one
}

func (b *containerLauncher) Address() netip.AddrPort { return b.address }
func (b *containerLauncher) GetJournalPath(name string) string {
	return path.Join(journalDirectory, name)
}
func (b *containerLauncher) CountDrops() int { return 0 }
func (b *containerLauncher) IsSlow() bool    { return true }

func (b *containerLauncher) Start() (_ udp.Process, err error) {
	b.session.starting <- struct{}{}
	defer func() { <-b.session.starting }()
	if b.id == "" {
		b.id, err = b.session.createSquallContainer(containerSpec{b.name, b.name, b.address.Addr(), b.limit, nodeProcessRole, journalDirectory})
	}
	var p *childProcess
	if err == nil {
		p, err = startChild(b.session.api, b.id, b.limit)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.name, err)
	}
	return p, nil
}

func (b *containerLauncher) OpenJournal(name string) (io.ReadCloser, error) {
	ctx, cancel := newRequestContext()
	copied, err := b.session.api.CopyFromContainer(ctx, b.id, client.CopyFromContainerOptions{SourcePath: path.Join(journalDirectory, name)})
	if err != nil {
		cancel()
		return nil, fmt.Errorf("cannot read the journal of %s: %w", b.name, err)
	}
	file := &archivedFile{tar.NewReader(copied.Content), func() error { defer cancel(); return copied.Content.Close() }}
	if _, err := file.archive.Next(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read the journal of %s: %w", b.name, err), file.Close())
	}
	return file, nil
}

// An archivedFile is the one file of an archive that the engine is sending.
type archivedFile struct {
	archive *tar.Reader
	close   func() error
}

func (f *archivedFile) Close() error { return f.close() }

// Read does not let a copy that was cut short pass for a journal with a torn tail.
func (f *archivedFile) Read(p []byte) (int, error) {
	n, err := f.archive.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the engine sent only part of a journal")
	}
	return n, err
}
