package history

import (
	"errors"
	"slices"
	"strings"
)

// parseLog reads Jepsen's text log, in which an entry is a line that ends with
// a process, a type, an operation, a value and perhaps an error. Other lines
// are the log's other business.
func (p *parser) parseLog() error {
	var lead []byte // what came before the latest entry on its line
	s, blank, bare := &scanner{edn: true}, true, false
	for {
		line, _, _ := strings.Cut(p.text[p.offset:], "\n")
		p.offset += len(line)
		if again, err := p.refillIfNeeded(); err != nil {
			return err
		} else if again {
			continue
		}

		text := strings.TrimRight(line, " \t\r")
		blank = blank && text == ""
		if at := findLogEntry(text, bare); at >= 0 {
			var e entry
			lead, s.text, s.offset = append(lead[:0], text[:at]...), text, at
			s.resetForms()
			bare = strings.Trim(text[:at], " \t") == ""
			s.readLogFields(&e)
			if s.err == nil && p.atEnd() && e.isPossiblyTruncated(line) {
				s.err = errors.New("the last line has no line end, so its value may be cut off; if it is whole, add one")
			} else if s.err == nil {
				s.err = p.addEntry(&e, s, text[at:])
			}
		} else if text != "" && len(text) <= len(lead) && string(lead[:len(text)]) == text {
			s.err = errTruncated
		}
		if s.err != nil {
			return &Error{Line: p.line, Cause: s.err}
		}
		if p.atEnd() {
			break
		}
		p.offset++
		p.countLines(p.offset)
		p.consumedOffset = p.offset
	}
	if len(p.History)+len(p.Nemesis) == 0 && !blank {
		return &Error{Line: 1, Cause: errors.New(`no line is like "0 :invoke :read nil"; if this is not Jepsen's text log, use --format`)}
	}
	return nil
}

// findLogEntry returns where the entry on a line starts, or -1 if there is none.
// A line without a logger is mostly part of a map that Jepsen printed, such as the
// test or its results, so only among bare entries is a mere start taken for one.
func findLogEntry(line string, amongBare bool) int {
	rest := strings.TrimLeft(line, " \t")
	if hasType(rest) || amongBare && isEntryStart(rest) {
		return len(line) - len(rest)
	}
	for _, logger := range []string{"jepsen.util", "jepsen.print"} {
		if _, after, ok := strings.Cut(line, logger); ok {
			rest = strings.TrimLeft(strings.TrimPrefix(after, ":"), " \t")
			rest = strings.TrimLeft(strings.TrimPrefix(rest, "- "), " \t")
			if hasType(rest) || isEntryStart(rest) {
				return len(line) - len(rest)
			}
		}
	}
	return -1
}

// cutColumn splits off a line's first word.
func cutColumn(text string) (column, rest string) {
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end], strings.TrimLeft(text[end:], " \t")
	}
	return text, ""
}

func isType(word string) bool { return slices.Contains(typeNames, strings.ToLower(word)) }

// hasType looks for a type in the second column, after any process: to skip
// the entries of one that is not a number would hide what they show.
func hasType(text string) bool {
	process, rest := cutColumn(text)
	kind, rest := cutColumn(rest)
	kind, isKeyword := strings.CutPrefix(kind, ":")
	return isKeyword && isType(kind) && rest != "" && !strings.HasSuffix(process, ":type")
}

// isEntryStart looks for a process, and then a keyword, a type or the end of a line that was cut off.
func isEntryStart(text string) bool {
	process, rest := cutColumn(text)
	kind, _ := cutColumn(rest)
	return (process == ":nemesis" || process != "" && strings.Trim(process, "0123456789") == "") &&
		(kind == "" || kind[0] == ':' || isType(kind))
}

// isPossiblyTruncated reports whether a line ends in a result that may have been longer, as 12 may have been 123.
func (e *entry) isPossiblyTruncated(line string) bool {
	return strings.EqualFold(e.kind, "ok") && !e.value.IsNull() && e.otherFields == nil && !isDelimiter[line[len(line)-1]]
}

func (s *scanner) readLogFields(e *entry) {
	e.process, e.kind, e.f = s.readName(), s.readName(), s.readNameOrList()
	switch {
	case e.isNemesisEntry(): // its value is free text, at times on several lines
	case strings.EqualFold(e.kind, "fail") || strings.EqualFold(e.kind, "info"): // and so may this be
		if s.atEnd() {
			s.failExpected("a value")
		}
	default:
		e.value = s.readValue()
		// An error is in a column of its own. Anything closer would be part of the value.
		if rest := s.text[s.offset:]; rest != "" && rest[0] != '\t' && !strings.HasPrefix(rest, "  ") && !strings.HasPrefix(rest, " \t") {
			s.failExpected("a tab or the end of the line after the value")
		}
	}
	if rest := strings.TrimSpace(s.text[s.offset:]); rest != "" {
		e.otherFields = []string{rest}
	}
}
