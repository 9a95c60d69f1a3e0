package trace

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/squall/internal/suggest"
)

// maxSeconds is where a float64 stops holding the nanoseconds.
const maxSeconds = 1e6

// knownKeys are the keys that a line may have.
var knownKeys = []string{"node", "kind", "msg", "peer", "vars", "layer", "type", "text", "lie", "time_seconds"}

// A lineDecoder decodes lines one after another, and reuses its buffers.
type lineDecoder struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	name    []byte // of the object member being read
}

// A lineState holds what is needed to validate a line once all its keys are read.
type lineState struct {
	kindName string
	seenKeys uint // a bit for each index in knownKeys
	// misspelledKey is a key that resembles intendedKey.
	misspelledKey, intendedKey string
}

// decode fills l from one line of text. It keeps no reference to text.
func (d *lineDecoder) decode(l *Line, text []byte) error {
	if text[0] != '{' {
		return ErrNotAnEvent
	}
	d.input = *bytes.NewBuffer(text)
	// Duplicates and invalid UTF-8 are refused below, wherever they could change an answer.
	d.decoder.Reset(&d.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var state lineState
	err := d.readObject(func(key []byte) error { return d.readField(l, &state, key) })
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON object is cut off")
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at column %d: %w", syntaxErr.ByteOffset+1, syntaxErr.Err)
	}
	if err != nil {
		return err
	}
	if rest := text[d.decoder.InputOffset():]; len(rest) > 0 {
		return fmt.Errorf("%.24q follows the JSON object; a trace has one on each line", rest)
	}
	return state.validate(l)
}

// readObject calls readMember with each name of an object. That must read the value, which invalidates the name.
func (d *lineDecoder) readObject(readMember func(name []byte) error) error {
	if _, err := d.decoder.ReadToken(); err != nil {
		return err
	}
	for d.decoder.PeekKind() != '}' {
		quoted, err := d.decoder.ReadValue()
		if err != nil {
			return err
		}
		if d.name, err = jsontext.AppendUnquote(d.name[:0], quoted); err != nil {
			return fmt.Errorf("the key %.40q is not valid Unicode; save the file as UTF-8", d.name)
		}
		if err := readMember(d.name); err != nil {
			return err
		}
	}
	_, err := d.decoder.ReadToken()
	return err
}

// indexOfKey returns the index in knownKeys of a key in any letter case, or -1.
func indexOfKey(key []byte) int {
	key = bytes.TrimSpace(key)
	return slices.IndexFunc(knownKeys, func(known string) bool { return len(known) == len(key) && strings.EqualFold(known, string(key)) })
}

func (d *lineDecoder) readField(l *Line, state *lineState, key []byte) error {
	index, kind := indexOfKey(key), d.decoder.PeekKind()
	if kind == 'n' {
		return d.decoder.SkipValue()
	}
	if index < 0 {
		l.IgnoredKeys = append(l.IgnoredKeys, string(key))
		if intended := findIntendedKey(string(key), kind); intended != "" {
			state.misspelledKey, state.intendedKey = string(key), intended
		}
		return d.decoder.SkipValue()
	}
	name := knownKeys[index]
	if state.seenKeys&(1<<index) != 0 {
		return fmt.Errorf("the event has %q twice", name)
	}
	state.seenKeys |= 1 << index
	if name == "vars" && kind == '{' {
		return d.readVars(&l.Event)
	}
	value, err := d.decoder.ReadValue()
	if err != nil {
		return err
	}
	if name == "kind" {
		state.kindName, err = decodeText(name, value)
		return err
	}
	return l.setField(name, value)
}

func (state *lineState) validate(l *Line) error {
	kind := slices.Index(kindNames, strings.ToLower(strings.TrimSpace(state.kindName)))
	isMessage := kind == int(Send) || kind == int(Recv)
	switch e := &l.Event; {
	case l.Node == "":
		return errors.New(`the event has no "node"`)
	case kind < 0:
		return fmt.Errorf("unknown kind %.40q; use init, send, recv or internal", state.kindName)
	case isMessage && l.Peer == "":
		return fmt.Errorf(`the %s has no "peer"`, Kind(kind))
	case isMessage && l.Msg == "":
		return fmt.Errorf(`the %s has no "msg"`, Kind(kind))
	case state.intendedKey == "vars" && e.Vars == nil, state.intendedKey == "layer" && e.Layer == "":
		return suggest.NewUnknownNameError("key", state.misspelledKey, []string{state.intendedKey})
	}
	l.Event.Kind = Kind(kind)
	return nil
}

// findIntendedKey returns the key that an unknown key misspells, of those that are optional and change
// an answer, or "". A key whose value has another kind, as in "var": "x", is the user's own.
func findIntendedKey(key string, kind jsontext.Kind) string {
	switch name := strings.ToLower(strings.TrimSpace(key)); {
	case kind == '{' && (suggest.IsTypo(name, "vars") || name == "variables" || name == "variable"):
		return "vars"
	case kind == '"' && suggest.IsTypo(name, "layer"):
		return "layer"
	default:
		return ""
	}
}

func (l *Line) setField(name string, value jsontext.Value) (err error) {
	switch e, kind := &l.Event, value.Kind(); {
	case name == "node":
		l.Node, err = decodeIdentifier(value)
	case name == "peer":
		l.Peer, err = decodeIdentifier(value)
	case name == "msg":
		l.Msg, err = decodeIdentifier(value)
	case name == "layer":
		e.Layer, err = decodeText(name, value)
	case name == "type":
		e.Type, err = decodeText(name, value)
	case name == "text":
		e.Text, err = decodeText(name, value)
	case name == "lie" && (kind == 't' || kind == 'f'):
		e.Forged = kind == 't'
	case name == "time_seconds" && kind == '0':
		seconds, _ := strconv.ParseFloat(string(value), 64) // an overflow gives an infinity
		if seconds < 0 || seconds > maxSeconds {
			return fmt.Errorf("the time must be from 0 to %.0f seconds", maxSeconds)
		}
		l.Timed, e.Time = true, time.Duration(math.Round(seconds*1e9))
	default:
		err = newKindError(name, kind)
	}
	return err
}

func newKindError(key string, kind jsontext.Kind) error {
	kindNames := map[jsontext.Kind]string{'t': "bool", 'f': "bool", '"': "string", '0': "number", '[': "array", '{': "object"}
	return fmt.Errorf("%q cannot be a JSON %s", key, kindNames[kind])
}

// decodeIdentifier returns the name of a node or a message.
func decodeIdentifier(value jsontext.Value) (string, error) {
	switch value.Kind() {
	case '"':
		return decodeString(value)
	case '0':
		return string(value), nil
	default:
		return "", fmt.Errorf("%.40s cannot name a node or a message; use a string or a number", value)
	}
}

// decodeText returns a description, with U+FFFD in place of invalid Unicode.
func decodeText(key string, value jsontext.Value) (string, error) {
	if value.Kind() != '"' {
		return "", newKindError(key, value.Kind())
	}
	text, _ := decodeString(value)
	return text, nil
}

// decodeString reports invalid Unicode, because its replacement would make different strings equal.
func decodeString(quoted jsontext.Value) (string, error) {
	var buffer [64]byte
	text, err := jsontext.AppendUnquote(buffer[:0], quoted)
	result := string(text)
	if err != nil {
		return result, fmt.Errorf("the string %.40q is not valid Unicode; save the file as UTF-8", result)
	}
	return result, nil
}
