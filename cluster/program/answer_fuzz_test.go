package program

import (
	"encoding/json"
	"strings"
	"testing"
)

// FuzzAnswer demands that a read succeeds only on a line that says so, and that has a value.
func FuzzAnswer(f *testing.F) {
	f.Add(`{"type":"ok","value":[2,1],"mismatch":true}`)
	f.Add(`{"Type":"info","error":"timeout"}`)
	f.Fuzz(func(t *testing.T, line string) {
		if _, err := parseAnswer(line, Op{F: "read"}); err != nil {
			return
		}
		var said struct {
			Type  string
			Value json.RawMessage
		}
		if err := json.NewDecoder(strings.NewReader(line)).Decode(&said); err != nil || !strings.EqualFold(said.Type, "ok") || said.Value == nil {
			t.Errorf("it was taken for a result: %+v, %v", said, err)
		}
	})
}
