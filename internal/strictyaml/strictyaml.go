// Package strictyaml reads a YAML file that a person typed into a struct. Any
// mistake is an error with its line and, for a wrong key, the nearest right one.
package strictyaml

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/squall/internal/suggest"
	"example.com/squall/internal/textfile"
)

// An Error is a mistake in one value.
type Error struct {
	Line int
	Key  string // as in "plan[2].rate"; empty for the whole document
	Err  error
}

func (e *Error) Error() string {
	const longest = 1000 // the text may quote a value of any length
	text := e.Err.Error()
	if e.Key != "" {
		text = e.Key + ": " + text
	}
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest/4]+" ... "+text[len(text)-longest/4:], "")
	}
	return text
}

// Decode fills the struct that target points to, by its yaml tags, and returns
// the line of each key. Keys may be in any letter case and have "-" for "_". A
// list of plain values may be written "a, b". Errors are of type [*Error].
func Decode(data []byte, target any) (lines map[string]int, err error) {
	var document, extra yaml.Node
	data = textfile.NormalizeSpaces(data)
	if err := checkValueCount(data); err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, &Error{Line: 1, Err: errors.New("the file is empty")}
	} else if err != nil {
		return nil, newSyntaxError(err)
	}
	if err := decoder.Decode(&extra); err != nil && !errors.Is(err, io.EOF) {
		return nil, newSyntaxError(err)
	} else if err == nil && extra.Content[0].ShortTag() != "!!null" {
		return nil, &Error{Line: extra.Line, Err: errors.New("a second document starts here; a file holds one")}
	}
	if err := checkAliases(&document); err != nil {
		return nil, err
	}
	w := walker{lines: map[string]int{}}
	return w.lines, w.decodeValue(document.Content[0], reflect.ValueOf(target).Elem(), "")
}

func newSyntaxError(err error) *Error {
	text, line := err.Error(), 1
	if loadError, ok := errors.AsType[*yaml.LoadError](err); ok {
		text, line = loadError.Message, max(loadError.Mark.Line, 1)
		if start := loadError.ContextMark.Line; start > 0 && start != line {
			text += fmt.Sprintf(", %s that starts on line %d", loadError.ContextMsg, start)
		}
	}
	if depth, tooDeep := strings.CutPrefix(text, "exceeded max depth of "); tooDeep {
		return &Error{Line: line, Err: errors.New("values are nested over the limit of " + depth + " deep")}
	}
	if strings.Contains(text, "cannot start any token") || strings.Contains(text, "tab character") {
		text += " (is there a tab in the indentation, or a stray ` or @?)"
	}
	return &Error{Line: line, Err: errors.New("not valid YAML: " + text)}
}

type walker struct {
	lines map[string]int
}

func (w *walker) decodeValue(n *yaml.Node, v reflect.Value, key string) error {
	w.lines[key] = n.Line
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	var err error
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case n.ShortTag() == "!!null":
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return w.decodeValue(n, v.Elem(), key)
	case v.Kind() == reflect.Slice:
		return w.decodeList(n, v, key)
	case (!isText || n.Kind == yaml.MappingNode && hasKeys(v)) && (v.Kind() == reflect.Struct || v.Kind() == reflect.Map):
		return w.decodeMapping(n, v, key)
	default:
		err = decodeScalar(n, v)
	}
	if err != nil {
		return &Error{n.Line, key, err}
	}
	return nil
}

// decodeElement decodes an item of a list or a value of a map. Unlike a struct field it has no default for null to select, and
// a string is the user's data, such as an argument of a command, so it keeps its text: "null", "~" and spaces included.
func (w *walker) decodeElement(n *yaml.Node, v reflect.Value, key string) error {
	w.lines[key] = n.Line
	source := cmp.Or(n.Alias, n)
	isNull := source.ShortTag() == "!!null"
	isPlainString := v.Type() == reflect.TypeFor[string]() && source.Kind == yaml.ScalarNode
	switch {
	case isPlainString && source.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		v.SetString(strings.TrimRight(source.Value, "\n"))
	case isPlainString && source.Style&yaml.TaggedStyle == 0:
		v.SetString(source.Value)
	case isNull && v.Kind() != reflect.Slice:
		return &Error{n.Line, key, errors.New("is empty; give it a value or remove it")}
	default:
		return w.decodeValue(n, v, key)
	}
	return nil
}

func (w *walker) decodeList(n *yaml.Node, v reflect.Value, key string) error {
	items := n.Content
	switch n.Kind {
	case yaml.SequenceNode:
	case yaml.ScalarNode:
		for _, text := range strings.FieldsFunc(n.Value, func(r rune) bool { return r == ',' || r == ';' }) {
			items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(text), Line: n.Line})
		}
	default:
		// As one word stands for a list of one, so does one item that could have been a word.
		if _, isText := reflect.TypeAssert[encoding.TextUnmarshaler](reflect.New(v.Type().Elem())); !isText {
			return &Error{n.Line, key, errors.New(`must be a list; start each item with "- "`)}
		}
		items = []*yaml.Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := w.decodeElement(item, v.Index(i), fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) decodeMapping(n *yaml.Node, v reflect.Value, key string) error {
	if n.Kind != yaml.MappingNode {
		return &Error{n.Line, key, errors.New(`must be keys with values, each written "key: value"`)}
	}
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	}
	seen := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		typed, line := n.Content[i].Value, n.Content[i].Line
		if n.Content[i].ShortTag() == "!!merge" {
			return &Error{line, key, errors.New("YAML's merge key << is not read; write the keys out")}
		}
		name := typed
		var field reflect.Value
		if v.Kind() == reflect.Map {
			field = reflect.New(v.Type().Elem()).Elem()
		} else {
			name = strings.ReplaceAll(strings.ToLower(typed), "-", "_")
			var known []string
			field, known = findField(v, name)
			if !field.IsValid() {
				return &Error{line, key, suggest.NewUnknownNameError("key", typed, known)}
			}
		}
		inner := strings.TrimPrefix(key+"."+name, ".")
		if first, repeated := seen[name]; repeated {
			return &Error{line, inner, fmt.Errorf("is already given on line %d", first)}
		}
		decode := w.decodeValue
		if v.Kind() == reflect.Map {
			decode = w.decodeElement
		}
		if err := decode(n.Content[i+1], field, inner); err != nil {
			return err
		}
		seen[name], w.lines[inner] = line, line
		if v.Kind() == reflect.Map {
			v.SetMapIndex(reflect.ValueOf(name), field)
		}
	}
	return nil
}

// hasKeys reports whether a value that can be read from text may also be written out key by key.
func hasKeys(v reflect.Value) bool {
	return v.Kind() == reflect.Struct && v.NumField() > 0 && v.Type().Field(0).Tag.Get("yaml") != ""
}

func findField(v reflect.Value, name string) (found reflect.Value, known []string) {
	for field, value := range v.Fields() {
		tag, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if option == "inline" {
			inner, names := findField(value, name)
			known = append(known, names...)
			if inner.IsValid() {
				found = inner
			}
		}
		if tag == "" {
			continue
		}
		known = append(known, tag)
		if tag == name {
			found = value
		}
	}
	return found, known
}
