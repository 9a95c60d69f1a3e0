package program

import (
	"errors"
	"reflect"
	"testing"
)

func TestParseAnswer(t *testing.T) {
	read := Op{F: "read"}
	for line, want := range map[string]Answer{
		`{"type":"ok","value":null}`:                {},
		`{"Type": "OK", "Value": 3}`:                {Value: 3},
		`{"type":"ok","value":[2,1]}`:               {Values: []int{2, 1}},
		`{"type":"ok","value":3,"mismatch":true}  `: {Value: 3, Mismatch: true},
	} {
		if got, err := parseAnswer(line, read); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", line, got, err)
		}
	}
	for _, line := range []string{`ok`, `{"type":"ok"}`, `{"type":"ok","val":3}`, `{"type":"ok","value":"3"}`, `{"type":"ok","value":1.5}`, `{"value":3}`,
		`{"type":"ok","value":[1,null]}`, `{"type":"ok","value":1,"value":2}`, `{"type":"ok","value":1}{"type":"ok","value":2}`} {
		if _, err := parseAnswer(line, read); !errors.As(err, new(clientError)) {
			t.Errorf("%s is not blamed on the client: %v", line, err)
		}
	}
	for line, refused := range map[string]bool{`{"type":"fail"}`: true, `{"type":"info","error":"timeout"}`: false} {
		if _, err := parseAnswer(line, read); err == nil || errors.Is(err, ErrRefused) != refused {
			t.Errorf("%s: %v", line, err)
		}
	}
}
