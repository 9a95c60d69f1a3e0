package cluster

import (
	"encoding/binary"
	"errors"
	"slices"
	"unique"

	"example.com/squall/trace"
)

// Packed holds steps and events as plain numbers, on their way to another process. They
// are nearly all of a record, and gob would spend more on them than a node does on its step.
// One list of fields serves both directions, so the two cannot drift apart.
type Packed struct {
	Data []byte
	Vars [][]trace.Var // of the events that have some, in order

	reading   bool
	truncated bool // there was less to read than was promised
}

// Pack replaces what p holds, and keeps its memory.
func (p *Packed) Pack(steps []Step, events []trace.Event) {
	*p = Packed{Data: p.Data[:0], Vars: p.Vars[:0]}
	packList(p, &steps, (*Packed).packStep)
	packList(p, &events, (*Packed).packEvent)
}

// Unpack appends the steps and the events to those of a record, and uses p up.
func (p *Packed) Unpack(r *Record) error {
	p.reading = true
	packList(p, &r.Steps, (*Packed).packStep)
	packList(p, (*[]trace.Event)(&r.Trace), (*Packed).packEvent)
	if p.truncated {
		return errors.New("it ends early")
	}
	return nil
}

func (p *Packed) packStep(s *Step) {
	packNumber(p, &s.Time)
	packNumber(p, &s.Node)
	packNumber(p, &s.Seq)
	packNumber(p, &s.Cause)
	packNumber(p, &s.From)
	packNumber(p, &s.Sent)
	packNumber(p, &s.Nth)
	packNumber(p, &s.Lag)
	packNumber(p, &s.Digest)
	p.packInternedString(&s.Timer)
}

func (p *Packed) packEvent(e *trace.Event) {
	packNumber(p, &e.Time)
	packNumber(p, &e.Node)
	packNumber(p, &e.Kind)
	p.packInternedString(&e.Layer)
	if e.Kind == trace.Init || e.Kind == trace.Internal {
		switch {
		case !p.reading:
			p.Vars = append(p.Vars, e.Vars)
		case len(p.Vars) == 0:
			p.truncated = true
		default:
			e.Vars, p.Vars = p.Vars[0], p.Vars[1:]
		}
		return
	}
	packNumber(p, &e.Msg.From)
	packNumber(p, &e.Msg.To)
	packNumber(p, &e.Msg.Step)
	packNumber(p, &e.Msg.Nth)
	packNumber(p, &e.Size)
	p.packInternedString(&e.Type)
	p.packString(&e.Text)
	var lie uint8
	if e.Forged {
		lie = 1
	}
	packNumber(p, &lie)
	e.Forged = lie == 1
}

func packList[T any](p *Packed, list *[]T, item func(*Packed, *T)) {
	items := *list
	if length := p.packLength(len(items)); p.reading {
		*list = slices.Grow(items, length)[:len(items)+length]
		items = (*list)[len(items):]
		clear(items)
	}
	for i := range items {
		item(p, &items[i])
	}
}

func packNumber[T ~int | ~int32 | ~int64 | ~uint8 | ~uint32 | ~uint64](p *Packed, n *T) {
	if !p.reading {
		p.Data = binary.AppendVarint(p.Data, int64(*n))
		return
	}
	value, size := binary.Varint(p.Data)
	*n, p.Data, p.truncated = T(value), p.Data[max(size, 0):], p.truncated || size <= 0
}

// packLength packs that of a list or a text, each of whose items takes a byte or more.
func (p *Packed) packLength(n int) int {
	packNumber(p, &n)
	if p.reading && (n < 0 || n > len(p.Data)) {
		n, p.truncated = 0, true
	}
	return n
}

// packInternedString is for a name, of which all copies share one string.
func (p *Packed) packInternedString(s *string) {
	if data := p.packBytes(*s); data != nil {
		*s = unique.Make(string(data)).Value()
	}
}

func (p *Packed) packString(s *string) {
	if data := p.packBytes(*s); data != nil {
		*s = string(data)
	}
}

// packBytes writes s or, when reading, returns what was written if that is not empty.
func (p *Packed) packBytes(s string) (data []byte) {
	if length := p.packLength(len(s)); !p.reading {
		p.Data = append(p.Data, s...)
	} else if length > 0 {
		data, p.Data = p.Data[:length], p.Data[length:]
	}
	return data
}
