package input

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// DecodeObject decodes each key of a JSON object, in any letter case, into its target. It skips annotationKeys, and refuses
// every other key. It refuses more than maxValues numbers and lists before it stores any, as each takes many times the size of its text.
func DecodeObject(text []byte, maxValues int, targets map[string]any, annotationKeys ...string) error {
	if bytes.Count(text, []byte(","))+bytes.Count(text, []byte("[")) > maxValues {
		return fmt.Errorf("over the limit of %d values", maxValues)
	}
	// Duplicates are detected below, after the keys are normalized.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if first, err := decoder.ReadToken(); err != nil || first.Kind() != '{' {
		return fmt.Errorf("must hold one JSON object and start with {, not with %.12q", bytes.TrimSpace(text))
	}
	seen := map[string]bool{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return describeError(text, "", err)
		}
		key := strings.ToLower(strings.TrimSpace(token.String()))
		switch target := targets[key]; {
		case seen[key]:
			return fmt.Errorf("line %d: %s is given twice", getLineNumber(text, decoder.InputOffset()), key)
		case target != nil:
			err = json.UnmarshalDecode(decoder, target)
		case slices.Contains(annotationKeys, key):
			err = decoder.SkipValue()
		default:
			return fmt.Errorf("line %d: unknown key %.40q; use one of: %s, note",
				getLineNumber(text, decoder.InputOffset()), key, strings.Join(slices.Sorted(maps.Keys(targets)), ", "))
		}
		if err != nil {
			return describeError(text, key, err)
		}
		seen[key] = true
	}
	if _, err := decoder.ReadToken(); err != nil {
		return describeError(text, "", err)
	}
	if rest := bytes.TrimSpace(text[decoder.InputOffset():]); len(rest) > 0 {
		return fmt.Errorf("line %d: not valid JSON: the object is followed by %.12q", getLineNumber(text, decoder.InputOffset()), rest)
	}
	return nil
}

var kindNames = map[jsontext.Kind]string{'"': "string", '0': "number", '[': "array", '{': "object", 't': "bool", 'f': "bool"}

// describeError rewords a decoding error in the value of key, with its line number in text.
func describeError(text []byte, key string, err error) error {
	if syntaxError, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause := syntaxError.Err
		if bytes.HasPrefix(text[min(syntaxError.ByteOffset, int64(len(text))):], []byte("Inf")) {
			cause = errors.New("it has no infinity; write null")
		}
		return fmt.Errorf("line %d: not valid JSON: %w", getLineNumber(text, syntaxError.ByteOffset), cause)
	}
	typeError, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	lineNumber := getLineNumber(text, typeError.ByteOffset)
	if typeError.Err != nil {
		return fmt.Errorf("line %d: %s: %.40s: %w", lineNumber, key, typeError.JSONValue, typeError.Err)
	}
	return fmt.Errorf("line %d: %s: found %s where %s belongs", lineNumber, key, kindNames[typeError.JSONKind], describeType(typeError.GoType))
}

func getLineNumber(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n"))
}

func describeType(goType reflect.Type) string {
	switch goType.Kind() {
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return "text in quotes"
	default:
		return "a number"
	}
}
