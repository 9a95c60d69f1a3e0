package daemon

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Limits of the protocol.
const (
	MaxService  = 30       // so that a set of services fits a C int
	MaxName     = 1024     // bytes
	MaxText     = 64 << 20 // bytes in one message between services
	MaxDatagram = 65507    // what UDP carries
)

// A Verb is the first byte of a line. What it means depends on the link.
type Verb byte

// The verbs. The last three are Squall's additions, and pass only between daemons.
const (
	Hello   Verb = '('
	State   Verb = '='
	Goodbye Verb = ')'
	Started Verb = '+'
	Stopped Verb = '-'
	Direct  Verb = '!'
	ToAll   Verb = '.'

	Query    Verb = '?'
	Fragment Verb = '#'
	Receipt  Verb = '^'
)

// A Line is one message on any link.
type Line struct {
	Verb    Verb
	Numbers [3]int64
	Text    string
}

// A Link is the grammar of one direction of one channel.
type Link map[Verb]lineFormat

// A lineFormat is numbers, and then perhaps text, with one space between any two.
type lineFormat struct {
	maxNumbers []int64 // the limit of each number
	maxText    int     // 0 if it has no text
	spaced     bool    // a space comes before the text, though no number does
}

const anyNumber = math.MaxInt64

// The three links.
var (
	// Network is between daemons, a line to a datagram. Its numbers are services.
	Network = Link{
		Hello:    {maxText: MaxName},
		State:    {maxNumbers: []int64{1<<(MaxService+1) - 1}, maxText: MaxName},
		Goodbye:  {},
		Started:  {maxNumbers: []int64{MaxService}},
		Stopped:  {maxNumbers: []int64{MaxService}},
		Direct:   {maxNumbers: []int64{MaxService}, maxText: MaxText},
		ToAll:    {maxNumbers: []int64{MaxService}, maxText: MaxText},
		Query:    {},
		Fragment: {maxNumbers: []int64{anyNumber, maxFragments - 1, maxFragments}, maxText: MaxDatagram},
		Receipt:  {maxNumbers: []int64{anyNumber, maxFragments - 1}},
	}
	// Down is from a daemon to a service. Its numbers are hosts.
	Down = Link{
		Hello:   {maxText: MaxName},
		Started: {maxNumbers: []int64{anyNumber}, maxText: MaxName},
		Stopped: {maxNumbers: []int64{anyNumber}},
		Direct:  {maxNumbers: []int64{anyNumber}, maxText: MaxText},
		ToAll:   {maxNumbers: []int64{anyNumber}, maxText: MaxText},
	}
	// Up is from a service to its daemon, once it has given its type.
	Up = Link{
		Direct: {maxNumbers: []int64{anyNumber}, maxText: MaxText},
		ToAll:  {maxText: MaxText, spaced: true},
	}
)

// Format returns a line with its line feed.
func (l Link) Format(verb Verb, text string, numbers ...int64) string {
	head := []byte{byte(verb)}
	for i, n := range numbers {
		if i > 0 {
			head = append(head, ' ')
		}
		head = strconv.AppendInt(head, n, 10)
	}
	if l[verb].hasSpaceBeforeText() {
		head = append(head, ' ')
	}
	return string(head) + text + "\n"
}

func (f lineFormat) hasSpaceBeforeText() bool {
	return f.maxText > 0 && (f.spaced || len(f.maxNumbers) > 0)
}

// Parse reads a line with its line feed. The space before an empty text may be left out.
func (l Link) Parse(line string) (Line, error) {
	rest, ended := strings.CutSuffix(line, "\n")
	if !ended || rest == "" || strings.Contains(rest, "\n") {
		return Line{}, errors.New("it is not one line")
	}
	parsed := Line{Verb: Verb(rest[0])}
	f, known := l[parsed.Verb]
	if !known {
		return Line{}, fmt.Errorf("no message starts with %q", rest[:1])
	}
	rest = rest[1:]
	for i, most := range f.maxNumbers {
		if i > 0 {
			rest = strings.TrimPrefix(rest, " ")
		}
		digits, _, _ := strings.Cut(rest, " ")
		n, err := strconv.ParseUint(digits, 10, 63)
		if err != nil || int64(n) > most {
			return Line{}, fmt.Errorf("%.20q is not a number from 0 to %d", digits, most)
		}
		parsed.Numbers[i], rest = int64(n), rest[len(digits):]
	}
	if f.hasSpaceBeforeText() && rest != "" {
		var spaced bool
		rest, spaced = strings.CutPrefix(rest, " ")
		if !spaced {
			return Line{}, errors.New("a space must come before its text")
		}
	}
	if len(rest) > f.maxText {
		return Line{}, fmt.Errorf("it may have %d bytes of text, and has %d", f.maxText, len(rest))
	}
	parsed.Text = rest
	return parsed, nil
}

// A Service is a type of service, from 0 to [MaxService].
type Service int

// ParseService reads the line with which a service gives its type.
func ParseService(line string) (Service, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(line), 10, 8)
	if err != nil || n > MaxService {
		return 0, fmt.Errorf("its first line must be its type, from 0 to %d, and not %.20q", MaxService, line)
	}
	return Service(n), nil
}

// Services is a set, with bit k for service k.
type Services int64

// Set returns the set of this service alone.
func (s Service) Set() Services { return 1 << s }

// Has reports whether the set holds the service.
func (set Services) Has(s Service) bool { return set&s.Set() != 0 }
