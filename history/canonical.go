package history

import (
	"encoding/json/jsontext"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// readValue reads the next value and returns its canonical text: JSON without
// spaces, with maps and sets sorted, and one spelling of each number and string.
func (s *scanner) readValue() Value {
	s.skipSpace()
	start := s.offset
	if word := s.readWord(); isPlainInteger(word) || word == string(Null) {
		return Value(word)
	}
	s.offset, s.out = start, s.out[:0]
	s.emitValue()
	if source := s.text[start:s.offset]; source == string(s.out) {
		return Value(source)
	}
	return Value(s.out)
}

func (s *scanner) skipValue() {
	length, was := len(s.out), s.isSkipping
	s.isSkipping = true
	s.emitValue()
	s.out, s.isSkipping = s.out[:length], was
}

func (s *scanner) emitValue() {
	s.depth++
	if s.depth > maxDepth {
		s.fail("values nest more than %d deep", maxDepth)
	}
	s.skipSpace()
	start := len(s.out)
	switch c := s.peek(); {
	case c == '"':
		s.emitString()
		s.recordForm(stringForm, start)
	case s.atList():
		s.emitList()
		s.recordForm(vectorForm, start)
	case c == '{':
		s.emitSorted('{', func() { s.emitMapEntry("") })
	case s.atEnd() || isDelimiter[c]:
		s.failExpected("a value")
	case s.edn && (c == '#' || c == '\\'):
		s.emitSpecial()
	default:
		s.emitWord(s.readWord())
	}
	s.depth--
}

func (s *scanner) emitList() {
	end := closingBrackets[s.peek()]
	s.offset++
	s.out = append(s.out, '[')
	for first := true; s.nextElement(first, end); first = false {
		if !first {
			s.out = append(s.out, ',')
		}
		s.emitValue()
	}
	s.out = append(s.out, ']')
}

// emitSorted reads a map or a set, whose order means nothing.
func (s *scanner) emitSorted(open byte, emitElement func()) {
	s.offset++
	start := len(s.out)
	var elements []string
	for first := true; s.nextElement(first, '}'); first = false {
		emitElement()
		if !s.isSkipping {
			elements = append(elements, string(s.out[start:]))
		}
		s.out = s.out[:start]
	}
	slices.Sort(elements)
	for i := 1; open == '{' && i < len(elements); i++ {
		if key := getEntryKey(elements[i]); key == getEntryKey(elements[i-1]) {
			s.fail("a map has the key %s twice", Value(key).Truncated())
		}
	}
	s.out = append(append(append(s.out, open), strings.Join(elements, ",")...), closingBrackets[open])
}

func getEntryKey(entry string) string {
	key, _ := (&scanner{text: entry}).readQuoted()
	return key
}

// emitMapEntry reads a key and its value. The namespace is that of the map, or "".
func (s *scanner) emitMapEntry(namespace string) {
	if !s.edn && s.peek() != '"' {
		s.failExpected("a name")
	}
	start, formCount := len(s.out), len(s.forms)
	if c := s.peek(); namespace != "" && !isDelimiter[c] && c != '#' && c != '\\' {
		s.emitWord(qualifyKey(s.readWord(), namespace))
	} else {
		s.emitValue()
	}
	s.forms = s.forms[:formCount]                            // a key is never compared with a value
	if key := s.out[start:]; len(key) > 0 && key[0] != '"' { // JSON's keys are strings
		text := string(key)
		s.out = s.out[:start]
		s.emitText(text)
	}
	s.skipColon()
	s.out = append(s.out, ':')
	s.emitValue()
}

func (s *scanner) emitString() {
	text, plain := s.readQuoted()
	if plain {
		s.out = append(s.out, text...)
	} else if !s.isSkipping {
		s.emitText(s.unquote(text))
	}
}

// EDN allows line breaks and other control characters inside a string; JSON does not.
var controlEscaper = func() *strings.Replacer {
	pairs := []string{"\r\n", `\n`}
	for c := range ' ' {
		pairs = append(pairs, string(c), fmt.Sprintf(`\u%04x`, c))
	}
	return strings.NewReplacer(pairs...)
}()

func (s *scanner) unquote(quoted string) string {
	if s.edn {
		quoted = controlEscaper.Replace(quoted)
	}
	text, err := jsontext.AppendUnquote(nil, quoted)
	if err != nil {
		s.fail("the string %s is not valid Unicode, or has a bad escape; save the file as UTF-8", Value(quoted).Truncated())
	}
	return string(text)
}

func (s *scanner) emitText(text string) {
	if s.isSkipping {
		return
	}
	var err error
	if s.out, err = jsontext.AppendQuote(s.out, text); err != nil {
		s.fail("%.24q is not valid Unicode; save the file as UTF-8", text)
	}
}

var jsonNumberPattern = regexp.MustCompile(`^(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE]([-+]?\d+))?)$`)

func (s *scanner) emitWord(word string) {
	switch {
	case s.isSkipping:
	case isPlainInteger(word) || word == "null" || word == "true" || word == "false":
		s.out = append(s.out, word...)
	case !s.edn:
		if match := jsonNumberPattern.FindStringSubmatch(word); match != nil {
			s.emitNumber(match[1], match[2])
		} else {
			s.fail("expected a value, found %.24q", word)
		}
	default:
		s.emitEDNWord(word)
	}
}

func isPlainInteger(word string) bool {
	digits := strings.TrimPrefix(word, "-")
	for i := range len(digits) {
		if digits[i] < '0' || digits[i] > '9' {
			return false
		}
	}
	return word == "0" || digits != "" && digits[0] != '0'
}

// maxDigits bounds a fraction's length and its exponent, as it is written out in full.
const maxDigits = 1000

// emitNumber writes a number exactly, so that 1.0 is 1 and large integers stay apart.
func (s *scanner) emitNumber(number, exponent string) {
	power, _ := strconv.Atoi(exponent) // 0 if there is none, and clamped if it is huge
	if len(number) > maxDigits || power > maxDigits || power < -maxDigits {
		s.fail("the number %s has more than %d digits", Value(number).Truncated(), maxDigits)
		return
	}
	exact, _ := new(big.Rat).SetString(number)
	decimals, _ := exact.FloatPrec()
	s.out = append(s.out, exact.FloatString(decimals)...)
}
