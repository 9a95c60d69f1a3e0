package history

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxDepth is how deep lists and maps may nest.
const maxDepth = 200

var errTruncated = errors.New("the entry is cut off")

// A scanner reads JSON or EDN, which differ little. It is written here because
// a history needs what decoders drop: places in the text, exact numbers, and
// values that cost no allocation.
//
// The first error sticks, and moves the scanner to the end of the text.
type scanner struct {
	text        string
	offset      int
	edn         bool
	err         error
	errorOffset int // where the error arose

	depth      int
	isSkipping bool   // the value is only being passed over
	out        []byte // the canonical text of the value being read

	forms    []form // of the entry being read, if it is EDN
	formText []byte
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err, s.errorOffset = fmt.Errorf(format, args...), s.offset
	}
	s.offset = len(s.text)
}

// failExpected fails on whatever comes next.
func (s *scanner) failExpected(what string) {
	// A brace that starts a line where it has no place is the next entry.
	if s.atEnd() || s.peek() == '{' && strings.HasSuffix(strings.TrimRight(s.text[:s.offset], " \t"), "\n") {
		s.fail("%w", errTruncated)
		return
	}
	s.fail("expected %s, found %s", what, s.formatUpcomingText())
}

func (s *scanner) formatUpcomingText() string {
	rest, _, _ := strings.Cut(s.text[s.offset:], "\n")
	return fmt.Sprintf("%.24q", strings.TrimRight(rest, "\r"))
}

func (s *scanner) atEnd() bool { return s.offset >= len(s.text) }

// peek returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.atEnd() {
		return 0
	}
	return s.text[s.offset]
}

func (s *scanner) consumePrefix(prefix string) bool {
	if !strings.HasPrefix(s.text[s.offset:], prefix) {
		return false
	}
	s.offset += len(prefix)
	return true
}

func (s *scanner) skipSpace() {
	if s.offset < len(s.text) && isSkippable[s.text[s.offset]] { // kept short, to be inlined
		s.skipSpaceAndComments()
	}
}

var isSkippable = newByteSet(" \n\t\r,;#^")

func newByteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

func (s *scanner) skipSpaceAndComments() {
	for !s.atEnd() {
		switch c := s.text[s.offset]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			s.offset++
		case !s.edn:
			return
		case c == ',':
			s.offset++
		case c == ';':
			comment, _, _ := strings.Cut(s.text[s.offset:], "\n")
			s.offset += len(comment)
		case c == '#' && s.consumePrefix("#_"), c == '^' && s.consumePrefix("^"): // a discarded form, or metadata
			s.skipValue()
		default:
			return
		}
	}
}

// nextElement reports whether a list or map has another element, and otherwise passes its end.
func (s *scanner) nextElement(first bool, end byte) bool {
	if s.edn || s.peek() != ',' {
		s.skipSpace()
	}
	switch c := s.peek(); {
	case c == end:
		s.offset++
		return false
	case s.atEnd() || !s.edn && !first && c != ',':
		s.failExpected(fmt.Sprintf("a comma or %c", end))
		return false
	case !s.edn && !first:
		s.offset++
		s.skipSpace()
		if s.peek() == end {
			s.fail("JSON allows no comma before %c", end)
			return false
		}
	}
	return true
}

// skipColon passes what stands between a key and its value.
func (s *scanner) skipColon() {
	if s.edn {
		return
	}
	s.skipSpace()
	if s.peek() != ':' {
		s.failExpected("a colon")
		return
	}
	s.offset++
}

var isDelimiter = newByteSet(" \t\r\n,;\"()[]{}\x00")

// readWord reads a number, a symbol or a keyword.
func (s *scanner) readWord() string {
	start, end := s.offset, s.offset
	for end < len(s.text) && !isDelimiter[s.text[end]] {
		end++
	}
	s.offset = end
	return s.text[start:end]
}

// isPlainStringByte bytes stand for themselves in a string.
var isPlainStringByte = func() (table [256]bool) {
	for c := byte(' '); c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// readQuoted reads a string with its quotes. It is plain if it is printable ASCII with no escapes.
func (s *scanner) readQuoted() (text string, plain bool) {
	plain = true
	i := s.offset + 1
	for ; i < len(s.text) && (s.text[i] != '\n' || s.edn); i++ {
		if isPlainStringByte[s.text[i]] {
			continue
		}
		switch s.text[i] {
		case '"':
			text, s.offset = s.text[s.offset:i+1], i+1
			return text, plain
		case '\\':
			plain = false
			i++
		default:
			plain = false
		}
	}
	s.offset = min(i, len(s.text))
	s.fail("%w", errTruncated)
	return `""`, true
}

// readName reads a string or a keyword, without its quotes or colon.
func (s *scanner) readName() string {
	if text, start := s.text, s.offset+1; s.peek() == '"' { // the usual case, and most of the work of reading JSON
		end := start
		for end < len(text) && isPlainStringByte[text[end]] {
			end++
		}
		if end < len(text) && text[end] == '"' {
			s.offset = end + 1
			return text[start:end]
		}
	}
	s.skipSpace()
	switch c := s.peek(); {
	case c == '"':
		text, plain := s.readQuoted()
		if !plain {
			return s.unquote(text)
		}
		return text[1 : len(text)-1]
	case s.edn && !s.atEnd() && !isDelimiter[c]:
		return strings.TrimPrefix(s.readWord(), ":")
	}
	s.failExpected("a name")
	return ""
}

// atTag reports whether a tagged literal, such as #jepsen.history.Op{}, comes next.
func (s *scanner) atTag() bool {
	rest := s.text[s.offset:]
	return s.edn && len(rest) >= 2 && rest[0] == '#' && !isDelimiter[rest[1]] && rest[1] != '#' && rest[1] != '\''
}

// skipTag passes the tag of a tagged literal, if one comes next.
func (s *scanner) skipTag() {
	if s.atTag() {
		s.readWord()
		s.skipSpace()
	}
}

var closingBrackets = [256]byte{'[': ']', '(': ')', '{': '}'}

func (s *scanner) atList() bool { return s.peek() == '[' || s.edn && s.peek() == '(' }
