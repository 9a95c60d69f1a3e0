package history

import "fmt"

// A formKind is a type of EDN that shares its canonical text with another: the first three are
// all JSON strings, and the last two arrays.
type formKind uint8

const (
	stringForm formKind = iota
	keywordForm
	symbolForm
	vectorForm
	setForm
)

func (k formKind) String() string {
	return [...]string{"a string", "a keyword", "a symbol", "a vector", "a set"}[k]
}

func (k formKind) isCollection() bool { return k == vectorForm || k == setForm }

// These bound the memory that the detection of collisions takes.
const (
	maxFormBytes     = 64
	maxDistinctForms = 1 << 16
)

// A form is a part of the entry being read. Its canonical text is scanner.formText[start:end].
type form struct {
	kind       formKind
	start, end int
}

// A formUse is the first use of a canonical text.
type formUse struct {
	kind formKind
	line int
}

// recordForm notes the kind of the canonical text that was just written, from outStart on.
func (s *scanner) recordForm(kind formKind, outStart int) {
	text := s.out[outStart:]
	if !s.edn || s.isSkipping || len(text) > maxFormBytes || len(s.forms) >= maxDistinctForms {
		return
	}
	// The name of a transaction's step is no data, and the step is no set.
	if kind == keywordForm && isStepName(text) || kind == vectorForm && s.depth > 1 {
		return
	}
	start := len(s.formText)
	s.formText = append(s.formText, text...)
	s.forms = append(s.forms, form{kind, start, len(s.formText)})
}

func isStepName(text []byte) bool {
	return string(text) == `"r"` || string(text) == `"w"` || string(text) == `"append"`
}

func (s *scanner) resetForms() { s.forms, s.formText = s.forms[:0], s.formText[:0] }

// checkForms refuses an entry with a value that differs in EDN from an earlier entry's, but has the same
// canonical text. A read of one would otherwise pass as a read of the other.
//
// Collections count only in calls: a read of the set #{1 2} has the text of the unrelated [key value] tuple [1 2].
func (p *parser) checkForms(s *scanner, entryType Type) error {
	for _, f := range s.forms {
		if entryType != Invoke && f.kind.isCollection() {
			continue
		}
		text := s.formText[f.start:f.end]
		first, isKnown := p.formUses[string(text)]
		switch {
		case isKnown && first.kind != f.kind:
			return fmt.Errorf("%s is %v here and %v on line %d, which are compared as one value; use one type for it",
				Value(text).Truncated(), f.kind, first.kind, first.line)
		case !isKnown && len(p.formUses) < maxDistinctForms:
			p.formUses[string(text)] = formUse{f.kind, p.line}
		}
	}
	return nil
}
