package trace

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"math"

	"example.com/squall/internal/textfile"
	"example.com/squall/topology"
)

// WriteJSONL writes the trace as JSON, one event a line. Messages are numbered
// from 1 in the order sent.
func (t Trace) WriteJSONL(w io.Writer) error { return t.WriteNamed(w, topology.ID.String, true) }

// WriteNamed is WriteJSONL with other names for the nodes and, unless timed, no times.
func (t Trace) WriteNamed(w io.Writer, name func(topology.ID) string, timed bool) error {
	type line struct {
		Node  string         `json:"node"`
		Kind  string         `json:"kind"`
		Msg   int            `json:"msg,omitzero"`
		Peer  string         `json:"peer,omitempty"`
		Vars  map[string]any `json:"vars,omitempty"`
		Layer string         `json:"layer,omitempty"`
		Type  string         `json:"type,omitempty"`
		Text  string         `json:"text,omitempty"`
		Lie   bool           `json:"lie,omitzero"`
		Time  *float64       `json:"time_seconds,omitzero"`
	}
	buffered := bufio.NewWriter(w)
	var encoded bytes.Buffer
	encoder := jsontext.NewEncoder(&encoded, jsontext.AllowInvalidUTF8(true), json.Deterministic(true), json.FormatNilSliceAsNull(true))
	numbers := map[MessageID]int{}
	for _, e := range t {
		l := line{Node: name(e.Node), Kind: e.Kind.String(), Layer: e.Layer, Type: e.Type, Text: e.Text, Lie: e.Forged, Vars: toJSONVars(e.Vars)}
		if timed {
			l.Time = new(e.Time.Seconds())
		}
		if (e.Kind == Send || e.Kind == Recv) && numbers[e.Msg] == 0 {
			numbers[e.Msg] = len(numbers) + 1
		}
		switch e.Kind {
		case Send:
			l.Msg, l.Peer = numbers[e.Msg], name(e.Msg.To)
		case Recv:
			l.Msg, l.Peer = numbers[e.Msg], name(e.Msg.From)
		case Init, Internal:
		}
		encoded.Reset()
		if err := json.MarshalEncode(encoder, &l); err != nil {
			return err
		}
		// JSON requires no escape for the control characters above U+001F, which terminals also obey.
		if _, err := buffered.WriteString(textfile.EscapeControls(encoded.String())); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

func toJSONVars(vars []Var) map[string]any {
	if len(vars) == 0 {
		return nil
	}
	object := make(map[string]any, len(vars))
	for _, v := range vars {
		object[v.Name] = v.Value
		if f, ok := v.Value.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
			object[v.Name] = fmt.Sprint(f) // JSON has no such numbers
		}
	}
	return object
}
