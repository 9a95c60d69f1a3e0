package history

import (
	"cmp"
	"strconv"
)

// A Value is an argument or a result, held as canonical JSON text so that two
// values are equal exactly when their texts are.
type Value string

// Null is the absent value.
const Null Value = "null"

// Int returns the value of an integer.
func Int(n int) Value { return Value(strconv.Itoa(n)) }

// Pair returns the list of two values, such as the [from, to] of a compare-and-set.
func Pair(a, b Value) Value { return "[" + a + "," + b + "]" }

// IsNull reports whether the value is null or was left out.
func (v Value) IsNull() bool { return v == Null || v == "" }

// Elements returns the elements of a list, or false if the value is not one.
func (v Value) Elements() ([]Value, bool) { return v.AppendElements(nil), v.IsList() }

// AppendElements appends the elements of a list. Any other value has none.
func (v Value) AppendElements(elements []Value) []Value {
	if !v.IsList() {
		return elements
	}
	for rest := v[1 : len(v)-1]; rest != ""; {
		var first Value
		first, rest = rest.cutElement()
		elements = append(elements, first)
	}
	return elements
}

// Split undoes [Pair]. It returns false if the value is not a list of two.
func (v Value) Split() (a, b Value, ok bool) {
	if !v.IsList() {
		return "", "", false
	}
	a, rest := v[1 : len(v)-1].cutElement()
	b, rest = rest.cutElement()
	return a, b, b != "" && rest == ""
}

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return len(v) >= 2 && v[0] == '[' }

// cutElement cuts the inside of a list at its first comma.
func (v Value) cutElement() (first, rest Value) {
	depth, quoted := 0, false
	for i := 0; i < len(v); i++ {
		switch c := v[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			return v[:i], v[i+1:]
		}
	}
	return v, ""
}

// ParseValue reads one value, written as JSON or else as EDN. A bare word is a string.
func ParseValue(text string) (Value, error) {
	var first error
	for _, edn := range []bool{false, true} {
		s := scanner{text: text, edn: edn}
		v := s.readValue()
		s.skipSpace()
		if !s.atEnd() {
			s.fail("%s follows the value", s.formatUpcomingText())
		}
		if s.err == nil {
			return v, nil
		}
		first = cmp.Or(first, s.err)
	}
	return "", first
}
