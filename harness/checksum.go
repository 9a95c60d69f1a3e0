package harness

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"example.com/squall/internal/atomicfile"
	"example.com/squall/internal/textfile"
)

// A fileChecksum tells whether a file of lines is still as it was stored. Line ends,
// empty lines and a byte order mark do not count, as copying may change them.
type fileChecksum struct {
	Lines int    `yaml:"lines"`
	Hash  string `yaml:"hash"`
}

// A checksumWriter makes the fileChecksum of what is written to it.
type checksumWriter struct {
	hash    *xxhash.Digest
	lines   int
	midLine bool
}

func newChecksumWriter() *checksumWriter { return &checksumWriter{hash: xxhash.New()} }

func (s *checksumWriter) Write(data []byte) (int, error) {
	lines := data
	if bytes.IndexByte(data, '\r') >= 0 {
		lines = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	for line := range bytes.Lines(lines) {
		text := bytes.TrimSuffix(line, []byte("\n"))
		if len(text) > 0 && !s.midLine {
			s.lines++
			_, _ = s.hash.WriteString("\n") // a hash takes everything
		}
		_, _ = s.hash.Write(text)
		s.midLine = (s.midLine || len(text) > 0) && line[len(line)-1] != '\n'
	}
	return len(data), nil
}

func (s *checksumWriter) getChecksum() fileChecksum {
	return fileChecksum{s.lines, fmt.Sprintf("%016x", s.hash.Sum64())}
}

func computeChecksum(content []byte) fileChecksum {
	s := newChecksumWriter()
	_, _ = s.Write(content)
	return s.getChecksum()
}

// writeWithChecksum writes a file of a run, and returns its fileChecksum.
func writeWithChecksum(dir, name string, write func(io.Writer) error) (fileChecksum, error) {
	s := newChecksumWriter()
	err := atomicfile.Write(filepath.Join(dir, name), func(w io.Writer) error { return write(io.MultiWriter(w, s)) })
	return s.getChecksum(), err
}

// verifyFile says where the file was cut off, or that it was changed.
func (want fileChecksum) verifyFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	s := newChecksumWriter()
	if _, err := io.Copy(s, textfile.Decode(file)); err != nil {
		return err
	}
	switch found := s.getChecksum(); {
	case found == want:
		return nil
	case found.Lines < want.Lines || found.Lines == want.Lines && s.midLine:
		return fmt.Errorf("%s was cut off or changed: it ends at line %d, and %d were stored", path, found.Lines, want.Lines)
	default:
		return fmt.Errorf("%s was changed after it was stored", path)
	}
}
