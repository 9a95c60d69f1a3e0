package history

import (
	"bufio"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
)

// WriteJSONL writes the history as JSON, one event a line.
func (h History) WriteJSONL(w io.Writer) error {
	type line struct {
		Process int            `json:"process"`
		Type    string         `json:"type"`
		F       string         `json:"f"`
		Key     jsontext.Value `json:"key,omitzero"`
		Value   jsontext.Value `json:"value"`
		Time    float64        `json:"time_seconds"`
	}
	buffered := bufio.NewWriter(w)
	encoder := jsontext.NewEncoder(buffered, jsontext.AllowInvalidUTF8(true))
	for _, e := range h {
		l := line{Process: e.Process, Type: e.Type.String(), F: e.F, Value: []byte(cmp.Or(e.Value, Null)), Time: e.Time.Seconds()}
		if e.Key != "" {
			l.Key = []byte(e.Key)
		}
		if err := json.MarshalEncode(encoder, &l); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
