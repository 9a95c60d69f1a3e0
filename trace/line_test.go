package trace

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestOtherKeys(t *testing.T) {
	for keys, want := range map[string]string{
		`"var": {"x": 1}`:              `unknown key "var"; did you mean "vars"?`,
		`"Variables": {"x": 1}`:        `unknown key "Variables"; use one of: vars`,
		`"layr": "link"`:               `unknown key "layr"; did you mean "layer"?`,
		`"var": "x", "vars": {"x": 1}`: `[{x 1}] ["var"]`,
		`"time": 3, "VARS": {"x":2}`:   `[{x 2}] ["time"]`,
		`"vars": {"x":1, "x":2}`:       `the event sets the variable "x" twice`,
		`"Node": "b"`:                  `the event has "node" twice`,
		`"vars": {"x": [1, null]}`:     `the variable "x": its value is not a boolean, a number, a string or a list of 64-bit integers`,
		`"vars": {"x": "\ud800"}`:      `the variable "x": the string "�" is not valid Unicode; save the file as UTF-8`,
		`"text": "\ud800"`:             `[] []`,
		`"vars": {"x": 18446744073709551615, "y": 100000000000000000000}`: `[{x 18446744073709551615} {y 1e+20}] []`,
		`"text": "a"} {"text": "b"`:                                       `" {\"text\": \"b\"}" follows the JSON object; a trace has one on each line`,
		`"variable": "x", "vals": [1]`:                                    `[] ["variable" "vals"]`,
		`"later": true`:                                                   `[] ["later"]`,
		`"vars": null, "text": null`:                                      `[] []`,
		`"vars": [1]`:                                                     `"vars" cannot be a JSON array`,
	} {
		var l Line
		got := fmt.Sprint(new(lineDecoder).decode(&l, []byte(`{"node": "a", "kind": "init", `+keys+"}")))
		if got == "<nil>" {
			got = fmt.Sprintf("%v %q", l.Event.Vars, l.IgnoredKeys)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

// FuzzLine holds the reader beside encoding/json.
func FuzzLine(f *testing.F) {
	f.Add(`{"node":"a","Kind":"init","text":"\u00e9\ud800","lie":true,"time_seconds":1e-3,"vars":{"b":[1],"a\n":"x","c":null,"d":1.5}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var l Line
		var want struct {
			Text, Layer string
			Lie         bool
			Vars        map[string]any
		}
		// The two differ on keys with spaces, on case outside ASCII, and on a null that follows a value.
		if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) || strings.Contains(strings.ToLower(text), `s":null`) || text == "" || new(lineDecoder).decode(&l, []byte(text)) != nil {
			return
		}
		if err := json.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		if e := l.Event; e.Text != want.Text || e.Layer != want.Layer || e.Forged != want.Lie || len(e.Vars) != len(want.Vars) {
			t.Errorf("got %+v, want %+v", e, want)
		}
		for _, v := range l.Event.Vars {
			if s, isText := want.Vars[v.Name].(string); isText && v.Value != s {
				t.Errorf("%s is %v, want %s", v.Name, v.Value, s)
			}
		}
	})
}
