// Package disk is the nodes' durable store, on which a crash loses what was not synced.
package disk

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
)

// MaxFileSize bounds a file, which is held in memory.
const MaxFileSize = 1 << 30

// The errors of a faulty disk.
var (
	ErrFull       = errors.New("no space left on the disk")
	ErrSyncFailed = errors.New("the sync failed, and what it covered will never reach the disk")
)

// A Device says how long syncs take. It must be deterministic.
type Device interface {
	// Sync returns how long it takes to make the changes durable, starting now.
	Sync(now time.Duration, changes []Change) time.Duration
}

// A Change is one write or truncation.
type Change struct {
	File     string
	Offset   int64 // where Data goes, or the new length
	Data     []byte
	Truncate bool
}

func (c Change) applyTo(content []byte) []byte {
	end := int(c.Offset) + len(c.Data)
	if !c.Truncate && int(c.Offset) == len(content) {
		return append(content, c.Data...)
	}
	if end > len(content) {
		content = append(content, make([]byte, end-len(content))...)
	}
	if c.Truncate {
		return content[:end]
	}
	copy(content[c.Offset:], c.Data)
	return content
}

// An Event is one thing that happens to an image: a change is made or, if
// Settled is positive, that many of the file's oldest unsynced changes reach the disk or are Lost.
type Event struct {
	Change
	Settled int
	Lost    bool
}

// An Image is one node's disk, by file name. The zero Image is empty.
type Image struct {
	Durable  map[string][]byte
	Unsynced map[string][]Change
	// Journal, if set, is told of each event, so that another process can keep a copy with Apply.
	Journal func(Event)
}

// Apply changes the image.
func (im *Image) Apply(e Event) {
	if im.Journal != nil {
		im.Journal(e)
	}
	if im.Unsynced == nil {
		im.Unsynced = map[string][]Change{}
	}
	if im.Durable == nil {
		im.Durable = map[string][]byte{}
	}
	unsynced := im.Unsynced[e.File]
	if e.Settled == 0 {
		im.Unsynced[e.File] = append(unsynced, e.Change)
		return
	}
	if !e.Lost {
		for _, c := range unsynced[:e.Settled] {
			im.Durable[e.File] = c.applyTo(im.Durable[e.File])
		}
	}
	im.Unsynced[e.File] = slices.Delete(unsynced, 0, e.Settled)
}

// IsDirty reports whether a crash now would lose a change.
func (im *Image) IsDirty() bool {
	for _, changes := range im.Unsynced {
		if len(changes) > 0 {
			return true
		}
	}
	return false
}

// Open returns a running node's view of a file. It must follow [Image.Restart], once for each name.
func (im *Image) Open(name string) *File {
	return &File{image: im, name: name, content: slices.Clone(im.Durable[name])}
}

// A File shows all that was written to it, durable or not.
type File struct {
	image   *Image
	name    string
	content []byte
}

// Size returns the file's length.
func (f *File) Size() int64 { return int64(len(f.content)) }

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) == 0 && offset == f.Size() {
		return 0, nil // as for a real file: reading all of an empty one is no error
	}
	return bytes.NewReader(f.content).ReadAt(p, offset)
}

// WriteAt implements [io.WriterAt]. A gap before offset is filled with zeros.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.applyChange(Change{File: f.name, Offset: offset, Data: slices.Clone(p)}); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Truncate sets the file's length.
func (f *File) Truncate(size int64) error {
	return f.applyChange(Change{File: f.name, Offset: size, Truncate: true})
}

func (f *File) applyChange(c Change) error {
	if c.Offset < 0 || c.Offset > MaxFileSize-int64(len(c.Data)) {
		return fmt.Errorf("file %q: offset %d is outside 0 to %d", f.name, c.Offset, MaxFileSize-len(c.Data))
	}
	f.content = c.applyTo(f.content)
	f.image.Apply(Event{Change: c})
	return nil
}

// Unsynced returns the changes that are not yet durable, oldest first. They are valid until the next Settle.
func (f *File) Unsynced() []Change { return f.image.Unsynced[f.name] }

// Settle ends a sync of that many changes: they become durable or, if lost, never will.
func (f *File) Settle(count int, lost bool) { f.image.completeSync(f.name, count, lost) }

func (im *Image) completeSync(name string, count int, lost bool) {
	if count > 0 {
		im.Apply(Event{File: name, Settled: count, Lost: lost})
	}
}
