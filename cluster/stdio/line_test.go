package stdio

import (
	"encoding/json"
	"strings"
	"testing"
)

var lineCases = map[string]string{
	`{"src":"n0","dest":"c1","body":{"type":"a","n":[1,{"type":"b"}]}}`: "",
	`{"id":4, "body": {"x":"}\"", "type":"\u0061"}, "dest":"c1"}`:       "",
	`hello`:                                "logs belong on standard error: hello",
	`[1]`:                                  "logs belong on standard error",
	`{'dest': 'c1'}`:                       "not a JSON message",
	`{"dest":"c1","body":{}`:               "not a JSON message",
	`{"dest":"c1","body":{}}{"dest":"c1"}`: "no newline after it",
	`{"body":{}}`:                          `no "dest"`,
	`{"dest":1,"body":{}}`:                 `"dest" is not a string`,
	`{"dest":"c1","body":{"type":}}`:       "not a JSON message",
}

func TestParseLine(t *testing.T) {
	for text, complaint := range lineCases {
		switch l, wrong := parseLine([]byte(text)); {
		case complaint == "" && (wrong != nil || l.dest != "c1" || l.kind != "a"):
			t.Errorf("%s: got %+v, %v", text, l, wrong)
		case complaint != "" && (wrong == nil || !strings.Contains(wrong.text, complaint)):
			t.Errorf("%s: got %v, want %s", text, wrong, complaint)
		}
	}
}

func TestParseLineAcceptsAnyBody(t *testing.T) {
	for member, expected := range map[string]line{
		`"body": {"type":3} `:          {kind: "3", body: `{"type":3}`},
		`"body":{"type":{"a":1}}`:      {kind: "untyped", body: `{"type":{"a":1}}`},
		`"body":{"type":1,"type":"a"}`: {kind: "a", body: `{"type":1,"type":"a"}`},
		`"body": [1, 2]`:               {kind: "untyped", body: `[1, 2]`},
		`"body":"\ud800"`:              {kind: "untyped", body: `"\ud800"`},
		`"body":null`:                  {kind: "untyped", body: `{}`},
		`"id":7`:                       {kind: "untyped", body: `{}`},
	} {
		expected.dest = "n1"
		if actual, violation := parseLine([]byte(`{"dest":"n1",` + member + "}")); actual != expected {
			t.Errorf("%s: got %+v, %v; expected %+v", member, actual, violation, expected)
		}
	}
}

func FuzzParseLine(f *testing.F) {
	for text := range lineCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" {
			return // blank lines are skipped
		}
		if l, wrong := parseLine([]byte(text)); wrong == nil && (!json.Valid([]byte(text)) || !json.Valid([]byte(l.body)) || l.dest == "" || l.kind == "") {
			t.Errorf("%q was taken for %+v", text, l)
		}
	})
}
