// Package textfile reads text as people save it, up to a limit: UTF-8, or UTF-16
// with a byte-order mark, and any line end. What it returns has line feeds only.
package textfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/squall/internal/inputfiles"
)

// Decode follows a byte-order mark, as PowerShell writes UTF-16, and removes any that starts a later line.
// It leaves line ends as they are.
// If r is a file, it is recorded as an input.
func Decode(r io.Reader) io.Reader {
	recordInput(r)
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), new(lineBOMRemover)))
}

func recordInput(r io.Reader) {
	if file, ok := r.(*os.File); ok && file != nil {
		inputfiles.Record(file.Name())
	}
}

// ReadFile returns a file of up to limit bytes. An error names the path.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := ReadAll(file, limit)
	if _, named := err.(*fs.PathError); err != nil && !named { //nolint:errorlint // A wrapped one need not lead with its path.
		err = fmt.Errorf("%s: %w", path, err)
	}
	return text, err
}

// ReadAll returns a text of up to limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	tooLong := fmt.Errorf("over the limit of %s", formatSize(limit))
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > int64(limit) {
			return nil, tooLong
		}
	}
	text, err := io.ReadAll(io.LimitReader(Decode(r), int64(limit)+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > limit:
		return nil, tooLong
	}
	return replaceIfPresent(replaceIfPresent(text, "\r\n", "\n"), "\r", "\n"), nil
}

// NormalizeSpaces replaces the no-break spaces of text that was pasted from a web page.
func NormalizeSpaces(text []byte) []byte { return replaceIfPresent(text, "\u00a0", " ") }

// replaceIfPresent copies only a text that changes.
func replaceIfPresent(text []byte, from, to string) []byte {
	if !bytes.Contains(text, []byte(from)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(from), []byte(to))
}

// NewLineScanner scans a text of any length, whose lines have up to longest bytes.
func NewLineScanner(r io.Reader, longest int) *bufio.Scanner {
	lines := bufio.NewScanner(Decode(r))
	lines.Buffer(make([]byte, 1<<16), longest+len("\r\n"))
	searched := 0 // a long line comes in many parts, and each is searched once
	lines.Split(func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		end := searched + findLineEnd(data[searched:])
		rest := data[end:]
		searched = 0
		switch {
		case end > longest:
			return 0, nil, fmt.Errorf("the line is over the limit of %s", formatSize(longest))
		case bytes.HasPrefix(rest, []byte("\r\n")):
			return end + 2, data[:end], nil
		case len(data) == 0, !atEOF && (len(rest) == 0 || string(rest) == "\r"):
			searched = end
			return 0, nil, nil
		default:
			return min(end+1, len(data)), data[:end], nil
		}
	})
	return lines
}

// findLineEnd is that of the text if it has no line end.
func findLineEnd(text []byte) int {
	for _, end := range []byte("\n\r") {
		if i := bytes.IndexByte(text, end); i >= 0 {
			text = text[:i]
		}
	}
	return len(text)
}

func formatSize(limit int) string {
	number, unit := float64(limit)/(1<<10), "KiB"
	if limit >= 1<<20 {
		number, unit = float64(limit)/(1<<20), "MiB"
	}
	return fmt.Sprintf("%g %s", number, unit)
}
