package computation

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/squall/internal/textfile"
)

// Limits of a log. It is matched as one text, and each event keeps a clock.
const (
	maxLogBytes  = 512 << 20
	maxLogEvents = 5_000_000
	maxLogCounts = 100_000_000
)

// DefaultPattern matches the logs of GoVector, and those that [Computation.WriteShiViz] writes.
const DefaultPattern = `(?<host>\S*) (?<clock>{.*})\n(?<event>.*)`

// textFirstPattern matches the logs that have each event's text above its clock.
const textFirstPattern = `(?<event>.*)\n(?<host>\S*) (?<clock>{.*})`

var clockLinePattern = regexp.MustCompile(`\S {\s*\\?".*}$`)

// detectPattern tells the two usual orders apart. Either pattern fits both, and the wrong one gives each event its neighbour's text.
func detectPattern(log string) string {
	log = strings.TrimSpace(log)
	first, _, _ := strings.Cut(log, "\n")
	if last := log[strings.LastIndex(log, "\n")+1:]; !clockLinePattern.MatchString(first) && clockLinePattern.MatchString(last) {
		return textFirstPattern
	}
	return DefaultPattern
}

// A Log is a computation that was read from vector clocks.
type Log struct {
	*Computation
	// Skipped lists the lines that have text, none of which the pattern matches.
	Skipped []int
}

// An entry is one match of the pattern.
type entry struct {
	Event
	clock  []int32 // by node, and as long as it need be
	groups []string
}

func (e *entry) getClockComponent(p int) int32 {
	if p < len(e.clock) {
		return e.clock[p]
	}
	return 0
}

type logReader struct {
	*builder
	pattern    *regexp.Regexp
	entries    [][]entry // by node
	entryCount int       // how many those are
	skipped    []int
	// skippedCounts has, for each host, the greatest count in the clocks on skipped lines.
	skippedCounts map[string]skippedCount
}

// ReadShiViz reads a log of ShiViz or GoVector. The pattern has the groups host
// and clock, and usually event; its other named groups become variables. With no
// pattern, it takes the one on the log's first line, or else [DefaultPattern],
// with the two lines swapped if the log starts with text and ends with a clock.
//
// Clocks show only the messages that arrived and told their receiver something new.
func ReadShiViz(file io.Reader, pattern string) (*Log, error) {
	data, err := textfile.ReadAll(file, maxLogBytes)
	if err != nil {
		return nil, err
	}
	// Spaces after a clock must not keep a pattern from the end of a line.
	var clean strings.Builder
	clean.Grow(len(data) + 1)
	for line := range bytes.Lines(data) {
		if trimmed := bytes.TrimRight(line, " \t\n"); bytes.HasSuffix(trimmed, []byte("}")) {
			line = trimmed
		}
		clean.Write(bytes.TrimSuffix(line, []byte("\n")))
		clean.WriteByte('\n')
	}
	text, line := clean.String(), 1
	if first, rest, _ := strings.Cut(text, "\n"); strings.Contains(first, "<clock>") && strings.Contains(first, "<host>") {
		pattern, text, line = cmp.Or(pattern, strings.TrimSpace(first)), rest, 2
	}
	r := &logReader{builder: newBuilder(), skippedCounts: map[string]skippedCount{}}
	r.FromClocks = true
	if r.pattern, err = compilePattern(cmp.Or(pattern, detectPattern(text))); err != nil {
		return nil, err
	}
	for _, step := range []func() error{func() error { return r.matchEntries(text, line) }, r.addEvents, r.addMessages, r.checkSkippedClocks} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	c, err := r.buildComputation()
	if err != nil {
		return nil, err
	}
	return &Log{c, r.skipped}, nil
}

func compilePattern(text string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("the pattern: %w", err)
	}
	for _, group := range []string{"host", "clock"} {
		if pattern.SubexpIndex(group) < 0 {
			return nil, fmt.Errorf("the pattern has no group (?<%s>...); one that would work is %s", group, DefaultPattern)
		}
	}
	return regexp.Compile("(?m)" + text)
}

// matchEntries finds the entries in a text that starts on the given line.
func (r *logReader) matchEntries(text string, line int) error {
	done := 0
	skipTo := func(end int) {
		for part := range strings.Lines(text[done:end]) {
			ends := strings.HasSuffix(part, "\n")
			if starts := done == 0 || text[done-1] == '\n'; starts && (ends || end == len(text)) && strings.TrimSpace(part) != "" {
				r.skipped = append(r.skipped, line)
				r.recordSkippedClock(part, line)
			}
			done += len(part)
			if ends {
				line++
			}
		}
	}
	host, clock, event := r.pattern.SubexpIndex("host"), r.pattern.SubexpIndex("clock"), r.pattern.SubexpIndex("event")
	matches := r.pattern.FindAllStringSubmatchIndex(text, maxLogEvents+1)
	if len(matches) > maxLogEvents {
		return fmt.Errorf("over the limit of %d events", maxLogEvents)
	}
	for _, at := range matches {
		skipTo(at[0])
		e := entry{groups: make([]string, len(at)/2)}
		for i := range e.groups {
			if at[2*i] >= 0 {
				e.groups[i] = strings.TrimRight(text[at[2*i]:at[2*i+1]], " \t")
			}
		}
		e.Line = line + strings.Count(text[at[0]:max(at[0], at[2*clock])], "\n")
		if event >= 0 {
			e.Text = e.groups[event]
		}
		if err := r.addEntry(e, e.groups[host], e.groups[clock]); err != nil {
			return fmt.Errorf("line %d: %w", e.Line, err)
		}
		done, line = at[1], line+strings.Count(text[at[0]:at[1]], "\n")
	}
	skipTo(len(text))
	if len(r.entries) == 0 && len(r.skipped) > 0 {
		return fmt.Errorf("line %d: the pattern %s matches neither this line nor any other", r.skipped[0], strings.TrimPrefix(r.pattern.String(), "(?m)"))
	}
	return nil
}

func (r *logReader) addEntry(e entry, host, clockText string) error {
	if strings.Count(clockText, ",") > maxNodes {
		return errTooManyNodes
	}
	clock, err := parseClock(clockText)
	if err != nil {
		return err
	}
	if clock[host] <= 0 || host == "" {
		return fmt.Errorf("the clock counts no event of its own host %q", host)
	}
	for name, count := range clock {
		if count < 0 {
			return fmt.Errorf("the clock of %q is negative", name)
		} else if count > 0 {
			q := r.getOrAddNode(name)
			e.clock = append(e.clock, make([]int32, max(q+1-len(e.clock), 0))...)
			e.clock[q] = count
		}
	}
	if len(r.Nodes) > maxNodes {
		return errTooManyNodes
	}
	r.entryCount++
	if r.entryCount*len(r.Nodes) > maxLogCounts {
		return fmt.Errorf("events times hosts are over the limit of %d", maxLogCounts)
	}
	r.entries = append(r.entries, make([][]entry, len(r.Nodes)-len(r.entries))...)
	p := r.getOrAddNode(host)
	r.entries[p] = append(r.entries[p], e)
	return nil
}

// listNodesByName lists the nodes in an order that does not depend on that of a map.
func (r *logReader) listNodesByName() (nodes []int) {
	for _, name := range slices.Sorted(maps.Keys(r.index)) {
		nodes = append(nodes, r.index[name])
	}
	return nodes
}

// addEvents puts each host's entries in the order of its own clock, as threads may log out of turn.
func (r *logReader) addEvents() error {
	parsers := r.selectGroupParsers()
	for _, p := range r.listNodesByName() {
		n, entries := &r.Nodes[p], r.entries[p]
		n.Unwatched = false
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.clock[p], b.clock[p]) })
		for i, e := range entries {
			if own := int(e.clock[p]); own <= i {
				return fmt.Errorf("line %d: event %d of %s is on line %d already; a log must hold one execution", e.Line, own, n.Name, entries[i-1].Line)
			} else if own > i+1 {
				return fmt.Errorf("line %d: this is event %d of %s, and the pattern finds no event %d%s", e.Line, own, n.Name, i+1, r.formatSkippedHint())
			}
			if err := r.addEvent(p, e.Event); err != nil {
				return err
			}
			for group, parse := range parsers {
				if parse != nil && e.groups[group] != "" {
					value, _ := parse(e.groups[group])
					r.setVariable(p, r.pattern.SubexpNames()[group], value, e.Line)
				}
			}
		}
	}
	return nil
}

func (r *logReader) formatSkippedHint() string {
	if len(r.skipped) == 0 {
		return ""
	}
	return fmt.Sprintf("; it does not match line %d", r.skipped[0])
}

// addMessages gives an event a message from each event that it newly knows of, unless another of those knew it.
func (r *logReader) addMessages() error {
	nodes := r.listNodesByName()
	for _, p := range nodes {
		before := new(entry)
		for k := range r.entries[p] {
			e := &r.entries[p][k]
			var news []int
			for _, q := range nodes {
				switch count, name := e.getClockComponent(q), r.Nodes[q].Name; {
				case q == p || count == before.getClockComponent(q):
				case count < before.getClockComponent(q):
					return fmt.Errorf("line %d: the clock of %s goes back from %d to %d", e.Line, name, before.getClockComponent(q), count)
				case int(count) > len(r.entries[q]):
					return fmt.Errorf("line %d: a receive with no send: the pattern finds no event %d of %s%s", e.Line, count, name, r.formatSkippedHint())
				case r.entries[q][count-1].getClockComponent(p) >= e.clock[p]:
					return r.newCycleError(Message{From: int32(q), To: int32(p), Sent: count, Received: e.clock[p]})
				default:
					news = append(news, q)
				}
			}
			for _, q := range news {
				if !slices.ContainsFunc(news, func(via int) bool {
					return via != q && r.entries[via][e.clock[via]-1].getClockComponent(q) >= e.clock[q]
				}) {
					r.messages = append(r.messages, Message{From: int32(q), To: int32(p), Sent: e.clock[q], Received: e.clock[p], ID: int32(len(r.messages))})
				}
			}
			before = e
		}
	}
	return nil
}
