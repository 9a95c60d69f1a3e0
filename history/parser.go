package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"unsafe"

	"example.com/squall/internal/textfile"
)

// The limits on a file.
const (
	MaxEvents     = 100_000_000
	MaxEntryBytes = 256 << 20
)

var errTooManyEvents = fmt.Errorf("the history has more events than the limit of %d; split it by key", MaxEvents)

// An input is a file's text, taken a part at a time into one buffer.
type input struct {
	reader    io.Reader
	size      int64 // 0 if it is not known
	bytesRead int64
	buffer    []byte
	atEOF     bool
	onlyCR    bool // lines end with a carriage return alone
}

func newInput(r io.Reader) (*input, error) {
	in := &input{}
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			in.size = info.Size()
		}
	}
	content, isGzip, err := textfile.Decompress(r)
	if err != nil {
		return nil, err
	}
	if isGzip {
		in.size = 0
	}
	in.reader = textfile.Decode(bufio.NewReaderSize(content, 1<<16))
	return in, nil
}

// refill drops the bytes before an offset and reads more. It returns a view of
// the buffer, which is good only until the next refill.
func (in *input) refill(from int) (string, error) {
	const part = 1 << 17
	kept := copy(in.buffer, in.buffer[from:])
	if kept > MaxEntryBytes {
		return "", fmt.Errorf("the entry is longer than the limit of %d MiB", MaxEntryBytes>>20)
	}
	in.buffer = slices.Grow(in.buffer[:kept], max(part, kept))
	in.buffer = in.buffer[:kept:min(cap(in.buffer), MaxEntryBytes+part)]
	var err error
	for n := 0; err == nil && len(in.buffer) < cap(in.buffer); in.buffer = in.buffer[:len(in.buffer)+n] {
		n, err = in.reader.Read(in.buffer[len(in.buffer):cap(in.buffer)])
	}
	fresh := in.buffer[kept:]
	if in.bytesRead == 0 {
		in.onlyCR = !bytes.Contains(fresh, []byte("\n")) && bytes.Contains(bytes.TrimSuffix(fresh, []byte("\r")), []byte("\r"))
	}
	if in.onlyCR {
		copy(fresh, bytes.ReplaceAll(fresh, []byte("\r"), []byte("\n")))
	}
	in.bytesRead += int64(len(fresh))
	switch {
	case errors.Is(err, io.EOF):
		in.atEOF, err = true, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the gzip stream is cut off")
	}
	return unsafe.String(unsafe.SliceData(in.buffer), len(in.buffer)), err
}

// A parser fills a file from an input. What it keeps of the scanner's text it must copy.
type parser struct {
	*File
	scanner
	in *input

	consumedOffset      int // the text before this has been dealt with
	line, countedOffset int // the line at an offset of the text

	arena strings.Builder
	names []string

	times         timeTracker
	hasIndexes    bool // every event so far has Jepsen's field "index"
	noProcessLine int  // the first line of a transaction without a process, or 0
	formUses      map[string]formUse
}

// refillIfNeeded reports whether the scanner has come too near the end of a part to
// be trusted. It then has more text, and starts again at what is not done.
func (p *parser) refillIfNeeded() (bool, error) {
	const longestToken = 4 // that does not run to the end when it is cut
	reached := p.offset
	if p.err != nil {
		reached = p.errorOffset
	}
	if p.in.atEOF || reached+longestToken < len(p.text) {
		return false, nil
	}
	p.countLines(p.consumedOffset)
	text, err := p.in.refill(p.consumedOffset)
	if p.line > math.MaxInt32/2 {
		err = errors.New("the file has more lines than the limit of 2^30")
	}
	if err != nil {
		return false, &Error{Line: p.line + strings.Count(text, "\n"), Cause: err}
	}
	p.text, p.offset, p.err, p.consumedOffset, p.countedOffset = text, 0, nil, 0, 0
	return true, nil
}

func (p *parser) countLines(upTo int) {
	p.line += strings.Count(p.text[p.countedOffset:upTo], "\n")
	p.countedOffset = upTo
}

// copyToArena copies text into blocks that many values share.
func (p *parser) copyToArena(text string) string {
	const block = 1 << 14
	switch text {
	case "":
		return ""
	case string(Null):
		return string(Null)
	}
	if p.arena.Len()+len(text) > p.arena.Cap() {
		p.arena = strings.Builder{}
		p.arena.Grow(max(block, len(text)))
	}
	p.arena.WriteString(text)
	return p.arena.String()[p.arena.Len()-len(text):]
}

// internName is keep for the names of operations, which are few.
func (p *parser) internName(name string) string {
	const few = 16
	if i := slices.Index(p.names, name); i >= 0 {
		return p.names[i]
	}
	name = p.copyToArena(name)
	if len(p.names) < few {
		p.names = append(p.names, name)
	}
	return name
}

// appendEvent adds an event. A long history is costly to move, so room is made for
// as many events as the file's size suggests.
func (p *parser) appendEvent(e Event) error {
	const sample, trusted = 4096, 1 << 22
	count := len(p.History)
	if count == MaxEvents {
		return errTooManyEvents
	}
	if count == cap(p.History) {
		room := int64(2*count + 64)
		if passed := p.in.bytesRead - int64(len(p.text)-p.offset); count >= sample && p.in.size > passed {
			room = p.in.size*int64(count)/passed*9/8 + sample
		}
		if room > 2*MaxEvents && count >= trusted/16 {
			return fmt.Errorf("to judge by its start and its size, %w", errTooManyEvents)
		}
		for room > max(trusted, 64*int64(count)) { // a small sample must not claim gigabytes
			room /= 16
		}
		grown := make(History, 0, min(room, MaxEvents))
		preferHugePages(grown)
		p.History = append(grown, p.History...)
	}
	p.History = append(p.History, e)
	return nil
}
