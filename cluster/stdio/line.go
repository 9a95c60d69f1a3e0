package stdio

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"strings"
)

// passThroughOptions accept, and leave unchanged, the JSON that Maelstrom's parser accepts.
var passThroughOptions = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true),
)

// A line is one message from a program.
type line struct {
	src, dest string
	kind      string // the body's type, or "untyped"
	body      string // any JSON value
}

// An outputEnvelope is the top level of a line. Other members, such as id, are ignored.
type outputEnvelope struct {
	Src  string      `json:"src"`
	Dest string      `json:"dest"`
	Body bodySummary `json:"body"`
}

// A bodySummary locates a body in its line, so that the line is scanned once.
type bodySummary struct {
	start, end  int64  // byte offsets; equal if the body is missing or null
	messageType string // its "type", if that is a string or a number
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (b *bodySummary) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	*b = bodySummary{}
	if decoder.PeekKind() != jsontext.KindBeginObject {
		value, err := decoder.ReadValue()
		if value.Kind() != jsontext.KindNull {
			b.end = decoder.InputOffset()
			b.start = b.end - int64(len(value))
		}
		return err
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	b.start = decoder.InputOffset() - int64(len("{"))
	for decoder.PeekKind() != jsontext.KindEndObject {
		if err := b.readMember(decoder); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	b.end = decoder.InputOffset()
	return err
}

func (b *bodySummary) readMember(decoder *jsontext.Decoder) error {
	name, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	isType := name.String() == "type"
	if kind := decoder.PeekKind(); !isType || kind != jsontext.KindString && kind != jsontext.KindNumber {
		_, err := decoder.ReadValue()
		return err
	}
	value, err := decoder.ReadToken()
	if err == nil {
		b.messageType = value.String()
	}
	return err
}

// parseLine parses text, which is not blank. As in Maelstrom, a body may have any structure, and a missing or null
// body is an empty object.
func parseLine(text []byte) (line, *protocolError) {
	if text[0] != '{' {
		return line{}, newContractViolation("wrote a line that is no message to standard output; logs belong on standard error: %s", formatExcerpt(text))
	}
	var envelope outputEnvelope
	if err := json.Unmarshal(text, &envelope, passThroughOptions); err != nil {
		return line{}, explainParseError(text, err)
	}
	if envelope.Dest == "" {
		return line{}, newContractViolation(`wrote a message with no "dest": %s`, formatExcerpt(text))
	}
	return line{
		src:  envelope.Src,
		dest: envelope.Dest,
		kind: cmp.Or(envelope.Body.messageType, "untyped"),
		body: cmp.Or(string(text[envelope.Body.start:envelope.Body.end]), "{}"),
	}, nil
}

func explainParseError(text []byte, err error) *protocolError {
	firstValue, syntaxErr := jsontext.NewDecoder(bytes.NewReader(text), passThroughOptions).ReadValue()
	if syntaxErr != nil {
		return newContractViolation("wrote a line that is not a JSON message (%v): %s", syntaxErr, formatExcerpt(text))
	}
	if semanticErr, ok := errors.AsType[*json.SemanticError](err); ok && len(firstValue) == len(text) {
		return newContractViolation("wrote a message whose %q is not a string: %s", semanticErr.JSONPointer.LastToken(), formatExcerpt(text))
	}
	return newContractViolation("wrote a message with no newline after it: %s", formatExcerpt(text))
}

// formatExcerpt shows the start of what a program wrote.
func formatExcerpt[T string | []byte](text T) string {
	const maxBytes = 300
	shown := strings.ToValidUTF8(string(text[:min(len(text), maxBytes)]), "?")
	if len(text) > maxBytes {
		shown += "..."
	}
	return shown
}
