package storage

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/squall/internal/textfile"
)

// A Trace is a file of recorded requests: DiskSim's text, or fio's log of version 2 or 3.
// It is read again for each use, so it may be of any length.
type Trace struct {
	Path     string
	Requests int
	// Span is the seconds from the first request to the last, or 0 if the file has no times.
	Span float64
	// Skipped counts the trims, which no model has.
	Skipped int

	format string
	unit   time.Duration
	ticks  float64 // the span in the file's own unit
}

// OpenTrace checks a whole file. DiskSim's times are in the given unit or, if that is 0,
// in milliseconds if any has a decimal point and otherwise in nanoseconds, as its two dialects have them.
func OpenTrace(path string, unit time.Duration) (*Trace, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: a trace is read more than once, so it must be a plain file", path)
	}
	r, t := openTraceReader(path), &Trace{Path: path}
	for _, pause, ok := r.next(); ok; _, pause, ok = r.next() {
		t.Requests, t.ticks = t.Requests+1, t.ticks+pause
	}
	if err := r.close(); err != nil {
		return nil, err
	} else if t.Requests == 0 {
		return nil, fmt.Errorf("%s: holds no request", path)
	}
	t.format, t.Skipped = "DiskSim text", r.trimCount
	switch {
	case r.version > 0:
		t.format, t.unit = "fio log", cmp.Or(unit, time.Microsecond)
	case r.hasDecimals:
		t.unit = cmp.Or(unit, time.Millisecond)
	default:
		t.unit = cmp.Or(unit, time.Nanosecond)
	}
	t.Span = t.ticks * toSeconds(t.unit)
	return t, nil
}

// Rate is the mean rate at which the trace was recorded. It needs a Span.
func (t *Trace) Rate() float64 { return float64(t.Requests-1) / t.Span }

func (t *Trace) String() string {
	text := fmt.Sprintf("%d requests of %s (%s", t.Requests, filepath.Base(t.Path), t.format)
	if t.Span > 0 {
		text += fmt.Sprintf(", times in units of %v", t.unit)
	}
	return text + ")"
}

func (t *Trace) openStream() (stream, func() error) {
	r := openTraceReader(t.Path)
	return func() (Request, float64, bool) {
		request, pause, ok := r.next()
		if t.ticks == 0 {
			return request, 1, ok
		}
		return request, pause * float64(t.Requests-1) / t.ticks, ok
	}, r.close
}

const maxTraceLine = 64 << 10

type traceReader struct {
	path    string
	file    *os.File
	scanner *bufio.Scanner
	fields  [][]byte
	line    int
	err     error

	version     int // of fio's log
	files       map[string]int64
	now, last   float64
	started     bool
	hasDecimals bool
	trimCount   int
}

func openTraceReader(path string) *traceReader {
	r := &traceReader{path: path, files: map[string]int64{}}
	r.file, r.err = os.Open(path)
	r.scanner = textfile.NewLineScanner(r.file, maxTraceLine)
	return r
}

func (r *traceReader) close() error {
	_ = r.file.Close() // it was only read
	return r.err
}

var errNoRequest = errors.New("the line holds no request")

// next returns a request, and the time since the one before in the file's unit.
func (r *traceReader) next() (request Request, pause float64, ok bool) {
	for r.err == nil {
		r.line++
		err := io.EOF
		if r.scanner.Scan() {
			request, err = r.parseLine(r.scanner.Bytes())
		} else if r.scanner.Err() != nil {
			err = r.scanner.Err()
		}
		switch {
		case err == nil && r.started && r.now < r.last:
			err = fmt.Errorf("the time goes back from %v to %v; sort the trace by time", strconv.FormatFloat(r.last, 'f', -1, 64), strconv.FormatFloat(r.now, 'f', -1, 64))
		case err == nil:
			if r.started {
				pause = r.now - r.last
			}
			r.last, r.started = r.now, true
			return request, pause, true
		case errors.Is(err, errNoRequest):
			continue
		case errors.Is(err, io.EOF):
			return request, 0, false
		}
		r.err = fmt.Errorf("%s:%d: %w", r.path, r.line, err)
	}
	return request, 0, false
}

func (r *traceReader) parseLine(line []byte) (Request, error) {
	r.fields = r.fields[:0]
	for field := range bytes.FieldsFuncSeq(line, func(c rune) bool { return c <= ' ' || c == '\u00a0' || r.version == 0 && (c == ',' || c == ';') }) {
		r.fields = append(r.fields, field)
	}
	switch f := r.fields; {
	case len(f) == 0 || f[0][0] == '#':
		return Request{}, errNoRequest
	case len(f) == 4 && bytes.EqualFold(f[0], []byte("fio")) && bytes.EqualFold(f[1], []byte("version")):
		if r.version != 0 || r.started {
			return Request{}, errors.New("a second log starts here, as fio adds to a file that exists; keep one of them")
		}
		r.version, _ = strconv.Atoi(string(f[2]))
		if r.version != 2 && r.version != 3 {
			return Request{}, errors.New("only versions 2 and 3 of fio's log can be read")
		}
		return Request{}, errNoRequest
	case r.version > 0:
		return r.parseFioLine(f)
	default:
		return r.parseDiskSimLine(f)
	}
}

// parseDiskSimLine reads "arrival device sector sectors flags", where the lowest flag marks a read.
func (r *traceReader) parseDiskSimLine(f [][]byte) (request Request, err error) {
	if len(f) != 5 {
		return request, fmt.Errorf("has %d fields, where DiskSim text has 5: time, device, sector, sectors, and 1 for a read or 0 for a write", len(f))
	}
	r.hasDecimals = r.hasDecimals || bytes.IndexByte(f[0], '.') >= 0
	var n fieldParser
	r.now = n.parseTime(f[0])
	device := n.parseInteger("device", f[1], 10, 0, math.MaxInt32)
	request = Request{Write, n.parseInteger("sector", f[2], 10, 0, 1<<52)*Sector + computeRegionOffset(device), n.parseInteger("size", f[3], 10, 1, MaxRequest/Sector) * Sector}
	if n.parseInteger("flags", bytes.TrimPrefix(f[4], []byte("0x")), 16, 0, math.MaxUint32)&1 == 1 {
		request.Kind = Read
	}
	return request, n.err
}

// computeRegionOffset moves the requests to each of a trace's devices or files to a place of their own.
func computeRegionOffset(index int64) int64 { return int64(hashIndex(uint64(index))) << 20 }

// parseFioLine reads "[time] file action [offset length]".
func (r *traceReader) parseFioLine(f [][]byte) (request Request, err error) {
	var n fieldParser
	if r.version == 3 {
		r.now, f = n.parseTime(f[0]), f[1:]
	}
	if len(f) != 2 && len(f) != 4 {
		return request, errors.New("is not a line of fio's log: a time (from version 3), a file, an action, and perhaps an offset and a length")
	}
	switch action := strings.ToLower(string(f[1])); {
	case action == "add" || action == "open" || action == "close":
		return request, cmp.Or(n.err, errNoRequest)
	case action == "sync" || action == "datasync":
		return Request{Kind: Flush}, n.err
	case action == "trim":
		r.trimCount++
		return request, cmp.Or(n.err, errNoRequest)
	case len(f) == 4 && action == "wait":
		r.now += n.parseTime(f[2])
		return request, cmp.Or(n.err, errNoRequest)
	case len(f) == 4 && action == "write":
		request.Kind = Write
	case len(f) != 4 || action != "read":
		return request, fmt.Errorf("%.40q is not add, open, close, sync or datasync, nor read, write, trim or wait with an offset and a length", f[1])
	}
	index, known := r.files[string(f[0])]
	if !known {
		index = int64(len(r.files))
		r.files[string(f[0])] = index
	}
	request.Offset, request.Size = n.parseInteger("offset", f[2], 10, 0, 1<<61)+computeRegionOffset(index), n.parseInteger("length", f[3], 10, 1, MaxRequest)
	return request, n.err
}

// fieldParser reads the fields of a line, and keeps the first mistake.
type fieldParser struct{ err error }

func (n *fieldParser) parseTime(field []byte) float64 {
	t, err := strconv.ParseFloat(string(field), 64)
	if (err != nil || !(t >= 0 && t < 1e20)) && n.err == nil {
		n.err = fmt.Errorf("the time %.40q is not a number from 0 up", field)
	}
	return t
}

func (n *fieldParser) parseInteger(name string, field []byte, base int, least, most int64) int64 {
	value, err := strconv.ParseInt(string(field), base, 64)
	if (err != nil || value < least || value > most) && n.err == nil {
		n.err = fmt.Errorf("the %s %.40q is not a whole number from %d to %d", name, field, least, most)
	}
	return value
}
