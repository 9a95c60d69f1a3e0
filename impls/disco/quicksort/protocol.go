package quicksort

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The first byte of a message, and the marks of the two sides of a split.
const (
	Task   = '?'
	Result = '!'
	Lower  = '<'
	Upper  = '>'
)

// A Label names one side of one split.
type Label struct {
	ID   int64
	Side byte
}

// A Message is a task or its result, as in "?7<3,5,-1,5": the label, the count, and the numbers.
type Message struct {
	Kind byte
	Label
	Numbers []int64
}

func (m Message) String() string {
	text := fmt.Appendf(make([]byte, 0, 32+11*len(m.Numbers)), "%c%d%c%d", m.Kind, m.ID, m.Side, len(m.Numbers))
	for _, n := range m.Numbers {
		text = strconv.AppendInt(append(text, ','), n, 10)
	}
	return string(text)
}

// Parse reads what [Message.String] writes.
func Parse(text string) (Message, error) {
	mark := strings.IndexAny(text, "<>")
	if mark < 1 || text[0] != Task && text[0] != Result {
		return Message{}, errors.New("it is neither a task nor a result")
	}
	id, err := strconv.ParseInt(text[1:mark], 10, 64)
	if err != nil {
		return Message{}, fmt.Errorf("%.24q is no id", text[1:mark])
	}
	count, list, more := strings.Cut(text[mark+1:], ",")
	m := Message{text[0], Label{id, text[mark]}, make([]int64, 0, strings.Count(text, ","))}
	if count != strconv.Itoa(cap(m.Numbers)) {
		return Message{}, fmt.Errorf("its count is %.24q, and it has %d numbers", count, cap(m.Numbers))
	}
	for more {
		var field string
		field, list, more = strings.Cut(list, ",")
		n, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return Message{}, fmt.Errorf("%.24q is not a 64-bit integer", field)
		}
		m.Numbers = append(m.Numbers, n)
	}
	return m, nil
}

// A fingerprint is the same for any order of the same numbers, and almost surely differs for others.
type fingerprint struct {
	count int
	sum   uint64
}

func computeFingerprint(numbers []int64) fingerprint {
	f := fingerprint{count: len(numbers)}
	for _, n := range numbers {
		x := uint64(n) * 0x9e3779b97f4a7c15
		x = (x ^ x>>32) * 0xbf58476d1ce4e5b9
		f.sum += x ^ x>>29
	}
	return f
}
