package trace

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A LargeInteger holds the digits of an integer in a file that neither an int64 nor a float64 represents.
// It can be written again, but not computed with.
type LargeInteger string

// MarshalJSON writes the integer as a number.
func (n LargeInteger) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// ParseNumber returns a number as an int64 or else a float64, or as a [LargeInteger] if that would round an integer.
func ParseNumber(text string) (any, error) {
	integer, err := strconv.ParseInt(text, 10, 64)
	if err == nil {
		return integer, nil
	}
	isInteger := errors.Is(err, strconv.ErrRange) && !strings.ContainsAny(text, ".eE")
	number, err := strconv.ParseFloat(text, 64)
	// A float64 below 1e21 is written without an exponent, and must read back as itself.
	if isInteger && strconv.FormatFloat(number, 'f', -1, 64) != text {
		return LargeInteger(text), nil
	}
	return number, err
}

// readVars reads an object of variables into e.Vars, sorted by name.
func (d *lineDecoder) readVars(e *Event) error {
	err := d.readObject(func(name []byte) error {
		text, err := d.decoder.ReadValue()
		if err != nil {
			return err
		}
		value, err := decodeVariable(text)
		if err != nil {
			return fmt.Errorf("the variable %.40q: %w", name, err)
		}
		e.Vars = append(e.Vars, Var{Name: string(name), Value: value})
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(e.Vars, func(a, b Var) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(e.Vars); i++ {
		if e.Vars[i].Name == e.Vars[i-1].Name {
			return fmt.Errorf("the event sets the variable %.40q twice", e.Vars[i].Name)
		}
	}
	return nil
}

var errVariableType = errors.New("its value is not a boolean, a number, a string or a list of 64-bit integers")

func decodeVariable(text jsontext.Value) (any, error) {
	switch kind := text.Kind(); kind {
	case 't', 'f':
		return kind == 't', nil
	case '"':
		return decodeString(text)
	case '0':
		return ParseNumber(string(text))
	default: // a nil slice is written as null
		var list []int64
		// The decoder would read a null element as 0.
		if json.Unmarshal(text, &list) != nil || kind == '[' && slices.Contains(text, 'n') {
			return nil, errVariableType
		}
		return list, nil
	}
}
