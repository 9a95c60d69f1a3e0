package textfile

import (
	"bytes"

	"golang.org/x/text/transform"
)

var utf8BOM = []byte("\uFEFF")

// lineBOMRemover removes a byte-order mark at the start of a line, which is where
// concatenating files leaves one. Anywhere else U+FEFF is data.
type lineBOMRemover struct{ isInsideLine bool }

func (r *lineBOMRemover) Reset() { r.isInsideLine = false }

func (r *lineBOMRemover) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		if !r.isInsideLine && bytes.HasPrefix(rest, utf8BOM) {
			read += len(utf8BOM)
			continue
		}
		if !r.isInsideLine && !atEOF && bytes.HasPrefix(utf8BOM, rest) {
			return written, read, transform.ErrShortSrc
		}
		// Copy up to the next byte that could start a mark.
		if next := bytes.IndexByte(rest[1:], utf8BOM[0]); next >= 0 {
			rest = rest[:1+next]
		}
		count := copy(dst[written:], rest)
		if count == 0 {
			return written, read, transform.ErrShortDst
		}
		written += count
		read += count
		r.isInsideLine = rest[count-1] != '\n' && rest[count-1] != '\r'
	}
	return written, read, nil
}
