package history

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// emitSpecial reads the forms of EDN that begin with # or a backslash.
func (s *scanner) emitSpecial() {
	start := s.offset
	switch rest := s.text[s.offset:]; {
	case strings.HasPrefix(rest, "#{"):
		s.offset++
		outStart := len(s.out)
		s.emitSorted('[', s.emitValue)
		s.recordForm(setForm, outStart)
	case strings.HasPrefix(rest, `#"`): // a regular expression, whose escapes are its own
		s.offset++
		text, _ := s.readQuoted()
		s.emitText("#" + text)
	case strings.HasPrefix(rest, "#:"):
		s.emitNamespacedMap()
	case s.atTag():
		s.out = append(s.out, '{')
		tag := s.readWord()
		s.emitText(tag)
		s.out = append(s.out, ':')
		valueStart := len(s.out)
		s.emitValue()
		if tag == "#uuid" { // its hexadecimal digits may be in either case
			s.out = append(s.out[:valueStart], strings.ToLower(string(s.out[valueStart:]))...)
		}
		s.out = append(s.out, '}')
	default: // a character, ##Inf or #'var
		s.offset = min(s.offset+2, len(s.text))
		s.readWord()
		s.emitText(s.text[start:s.offset])
	}
}

// emitNamespacedMap reads #:a{:v 1}, which is {:a/v 1}.
func (s *scanner) emitNamespacedMap() {
	namespace := strings.TrimPrefix(s.readWord(), "#:")
	s.skipSpace()
	if s.peek() != '{' {
		s.failExpected("a map after its namespace")
		return
	}
	s.emitSorted('{', func() { s.emitMapEntry(namespace) })
}

// qualifyKey returns a word that is a key of a map with this namespace. The namespace _ stands for none.
func qualifyKey(word, namespace string) string {
	name, isKeyword := strings.CutPrefix(word, ":")
	if !isKeyword && (ednNumericPattern.MatchString(word) || word == "nil" || word == "true" || word == "false") {
		return word
	}
	if unqualified, ok := strings.CutPrefix(name, "_/"); ok {
		return ":" + unqualified
	}
	if strings.Contains(name, "/") {
		return word
	}
	return ":" + namespace + "/" + name
}

var (
	ednNumericPattern = regexp.MustCompile(`^[-+]?\d`)
	ednDecimalPattern = regexp.MustCompile(`^([-+]?(?:0|[1-9]\d*)(?:\.\d*)?(?:[eE]([-+]?\d+))?)[NM]?$`)
	// Clojure's reader also takes hexadecimal and octal integers, and ratios.
	ednRadixIntegerPattern = regexp.MustCompile(`^([-+]?0(?:[xX][0-9a-fA-F]+|[0-7]+))N?$`)
	ednRatioPattern        = regexp.MustCompile(`^[-+]?(?:0|[1-9]\d*)/[1-9]\d*$`)
)

// emitEDNWord writes nil, a keyword, a number or a symbol.
func (s *scanner) emitEDNWord(word string) {
	start := len(s.out)
	name, isKeyword := strings.CutPrefix(word, ":")
	switch {
	case isKeyword:
		s.emitText(name)
		s.recordForm(keywordForm, start)
	case word == "nil":
		s.out = append(s.out, Null...)
	case !s.emitEDNNumber(word):
		s.emitText(word)
		s.recordForm(symbolForm, start)
	}
}

// emitEDNNumber reports whether a word is a number, and writes it if so.
func (s *scanner) emitEDNNumber(word string) bool {
	if match := ednDecimalPattern.FindStringSubmatch(word); match != nil {
		s.emitNumber(match[1], match[2])
		return true
	}
	if len(word) > maxDigits {
		return false
	}
	if match := ednRadixIntegerPattern.FindStringSubmatch(word); match != nil {
		integer, _ := new(big.Int).SetString(match[1], 0)
		s.out = integer.Append(s.out, 10)
		return true
	}
	if !ednRatioPattern.MatchString(word) {
		return false
	}
	ratio, _ := new(big.Rat).SetString(word)
	if decimals, isExact := ratio.FloatPrec(); isExact {
		s.out = append(s.out, ratio.FloatString(decimals)...)
	} else {
		s.out = fmt.Appendf(s.out, `{"#ratio":[%v,%v]}`, ratio.Num(), ratio.Denom())
	}
	return true
}
