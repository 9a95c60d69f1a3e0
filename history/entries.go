package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/squall/internal/suggest"
)

// An entry is a record of a file: an event of a client, or a note of the
// nemesis. Its strings last only as long as the scanner's text.
type entry struct {
	process, kind, f string
	key, value       Value
	time, seconds    entryTime // the fields "time" and "time_seconds"
	hasIndex         bool
	otherFields      []string // the fields that mean nothing here
	valueAlias       string   // one of those, whose name suggests that it holds the result
	keyTypo          string   // and one that is "key", misspelt
}

// isNemesisEntry reports whether the entry is the nemesis's, or an info of another process that is not a number,
// which is how Jepsen records what is not a client. Other entries of such a process are refused, not skipped.
func (e *entry) isNemesisEntry() bool {
	if e.process == "" || e.process[0] >= '0' && e.process[0] <= '9' || e.process[0] == '-' {
		return false
	}
	return strings.EqualFold(e.process, "nemesis") || strings.EqualFold(e.kind, "info")
}

// addEntry checks an entry, which s has read from this text, and keeps it.
func (p *parser) addEntry(e *entry, s *scanner, text string) error {
	if strings.HasPrefix(e.process, `"`) {
		e.process = e.process[1 : len(e.process)-1]
	}
	at := e.time
	if e.seconds.isSet || e.seconds.invalid != "" {
		at = e.seconds
	}
	if e.isNemesisEntry() {
		at.invalid = "" // it refers to the scanner's buffer
		p.Nemesis = append(p.Nemesis, NemesisEntry{NextEventIndex: len(p.History), Line: p.line, F: p.internName(e.f), Text: p.copyToArena(text), time: at})
		return nil
	}
	// Elle's histories need not name their one operation.
	if e.f == "" && (strings.HasPrefix(string(e.value), `[["`) || e.value == "[]" || slices.Contains(p.names, transactionName)) {
		e.f = transactionName
	}
	if (e.process == "" || e.process == string(Null)) && e.f == transactionName {
		e.process = "0"
		p.noProcessLine = cmp.Or(p.noProcessLine, p.line)
	}
	switch {
	case e.process == "":
		return errNoProcess
	case e.kind == "":
		return errors.New(`the entry has no "type"`)
	case e.f == "":
		return errors.New(`the entry has no "f", the name of its operation`)
	}
	process, err := strconv.Atoi(e.process)
	if err != nil {
		return fmt.Errorf("the process is %.24q; use a whole number, or nemesis", e.process)
	}
	kind := slices.Index(typeNames, e.kind)
	if kind < 0 {
		kind = slices.Index(typeNames, strings.ToLower(e.kind))
	}
	if kind < 0 {
		return suggest.NewUnknownNameError("type", Value(e.kind).Truncated(), typeNames)
	}
	if Type(kind) == OK && e.value == "" && e.valueAlias != "" {
		return fmt.Errorf(`the entry is ok and has %q but no "value"; a result is read only from "value", so rename the field`, e.valueAlias)
	}
	if e.key == "" && e.keyTypo != "" {
		return fmt.Errorf(`the entry has %q but no "key"; an object is named only by "key", so rename the field`, e.keyTypo)
	}
	if e.key == Null {
		e.key = ""
	}
	if len(e.otherFields) > 0 {
		p.extraFields = append(p.extraFields, extraFieldText{len(p.History), p.copyToArena(strings.Join(e.otherFields, ", "))})
	}
	if Type(kind) == Invoke || Type(kind) == OK {
		if err := p.checkForms(s, Type(kind)); err != nil {
			return err
		}
	}
	p.hasIndexes = e.hasIndex && (p.hasIndexes || len(p.History) == 0)
	p.times.record(len(p.History), p.line, Type(kind), at)
	return p.appendEvent(Event{
		Process: process, Type: Type(kind), Line: int32(p.line), F: p.internName(e.f),
		Key: Value(p.copyToArena(string(e.key))), Value: Value(p.copyToArena(string(e.value))), Time: time.Duration(at.integer),
	})
}

// parseEntries reads JSON or EDN: maps, which may be gathered in lists.
func (p *parser) parseEntries() error {
	var (
		e       entry
		listEnd byte // 0 outside a list
		first   bool
	)
	for {
		start, found, end := p.offset, false, listEnd
		if end == 0 {
			p.skipSpace()
			p.skipTag()
			start, found = p.offset, !p.atEnd() && !p.atList()
			if p.atList() {
				end = closingBrackets[p.peek()]
				p.offset++
			}
		} else if p.nextElement(first, end) {
			start, found = p.offset, true
		} else {
			end = 0
			if errors.Is(p.err, errTruncated) {
				p.err = fmt.Errorf("the list of entries is cut off, or lacks a comma or %c", listEnd)
			}
		}
		if found {
			e = entry{otherFields: e.otherFields[:0]}
			p.resetForms()
			p.readEntry(&e)
		}
		if again, err := p.refillIfNeeded(); err != nil {
			return err
		} else if again {
			continue
		}

		p.countLines(start)
		if p.err == nil && found {
			p.err = p.addEntry(&e, &p.scanner, p.text[start:p.offset])
		}
		if p.err != nil {
			return &Error{Line: p.line, Cause: p.addFormatHint(p.err, p.text[start:])}
		}
		first, listEnd, p.consumedOffset = listEnd == 0, end, p.offset
		if p.atEnd() && listEnd == 0 {
			return nil
		}
	}
}

// addFormatHint names the format that a file which failed at its first entry seems to be in, if another.
func (p *parser) addFormatHint(err error, text string) error {
	first, _, _ := strings.Cut(text, "\n")
	var other Format
	switch {
	case len(p.History) > 0:
		return err
	case !strings.Contains(first, "{") && findLogEntry(first, false) >= 0:
		other = Log
	case !p.edn && strings.Contains(first, ":process "):
		other = EDN
	case p.edn && strings.Contains(first, `"process":`):
		other = JSON
	default:
		return err
	}
	return fmt.Errorf("%w; if this is %s, use --format %[2]s", err, other)
}

// readEntry reads one map.
func (s *scanner) readEntry(e *entry) {
	s.skipTag()
	if !s.consumePrefix("{") {
		s.failExpected("an entry that starts with {")
		return
	}
	for first := true; s.nextElement(first, '}'); first = false {
		start := s.offset
		field := s.readName()
		s.skipColon()
		if !s.readField(e, field) {
			e.otherFields = append(e.otherFields, s.text[start:s.offset])
		}
	}
}

// readField reads the value of a field, and reports whether that is the end of it.
func (s *scanner) readField(e *entry, field string) bool {
	var repeated bool
	switch field {
	case "process":
		repeated, e.process = e.process != "", string(s.readValue())
	case "type":
		repeated, e.kind = e.kind != "", s.readName()
	case "f":
		repeated, e.f = e.f != "", s.readNameOrList()
	case "key":
		repeated, e.key = e.key != "", s.readValue()
	case "value":
		repeated, e.value = e.value != "", s.readValue()
	case "time": // Jepsen's, in nanoseconds
		repeated, e.time = e.time.isSet, s.readTime()
	case "time_seconds":
		repeated, e.seconds = e.seconds.isSet, s.readSeconds()
	case "index": // the line tells as much
		e.hasIndex = true
		s.skipValue()
	case "result", "output", "val":
		e.valueAlias = field
		s.skipValue()
		return false
	default:
		if lower := strings.ToLower(field); lower != field {
			return s.readField(e, lower)
		}
		if isTypoOf(field, "value") {
			e.valueAlias = field
		} else if isTypoOf(field, "key") && field != "keys" { // a transaction may list those
			e.keyTypo = field
		}
		s.skipValue()
		return false
	}
	if repeated {
		s.fail("the entry has %q twice", field)
	}
	return true
}

// isTypoOf reports whether a field is a known one, misspelt. Such names as key2 and value' are meant.
func isTypoOf(field, known string) bool {
	return suggest.IsTypo(field, known) && !strings.ContainsAny(field[len(field)-1:], "0123456789'?*")
}

// readNameOrList reads an operation's name. Nemeses that are composed may have any collection for one,
// and null, which Jepsen writes for an operation without a name, gives "".
func (s *scanner) readNameOrList() string {
	s.skipSpace()
	if c := s.peek(); s.atList() || c == '{' || c == '#' || c == 'n' {
		switch value := s.readValue(); {
		case value == Null:
			return ""
		case c == 'n': // a symbol
			return strings.Trim(string(value), `"`)
		default:
			return string(value)
		}
	}
	return s.readName()
}
