package textfile

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
)

const gzipMagic = "\x1f\x8b"

// Decompress returns the content of r, decompressed if it starts with gzip's magic number.
// If r is a file, it is recorded as an input.
func Decompress(r io.Reader) (content io.Reader, isGzip bool, err error) {
	recordInput(r)
	// A file is returned as it is, so that its reader can still see its size and name.
	if file, ok := r.(io.ReaderAt); ok {
		magic := make([]byte, len(gzipMagic))
		if _, err := file.ReadAt(magic, 0); err == nil && string(magic) != gzipMagic {
			return r, false, nil
		}
	}
	buffered := bufio.NewReaderSize(r, 1<<16)
	if magic, _ := buffered.Peek(len(gzipMagic)); string(magic) != gzipMagic {
		return buffered, false, nil
	}
	content, err = gzip.NewReader(buffered)
	if err != nil {
		return nil, true, fmt.Errorf("cannot unzip: %w", err)
	}
	return content, true, nil
}
