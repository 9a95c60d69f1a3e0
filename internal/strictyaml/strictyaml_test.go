package strictyaml

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"
)

type sample struct {
	Name   string            `yaml:"name,omitempty"`
	Count  *int              `yaml:"max_count,omitempty"`
	Times  []time.Duration   `yaml:"times,omitempty"`
	Set    map[string]string `yaml:"set,omitempty"`
	Inner  []sample          `yaml:"inner,omitempty"`
	Active bool              `yaml:"active,omitempty"`
}

func TestAliases(t *testing.T) {
	var got sample
	if _, err := Decode([]byte("inner: [&a {Max-Count: 010}, *a]"), &got); err != nil || *got.Inner[1].Count != 10 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestElementsKeepTheirText(t *testing.T) {
	var actual sample
	_, err := Decode([]byte("max_count: -010\nset:\n  a: null\n  b: ' '\n  c: ~\n  d: |2\n      x\n    y\n"), &actual)
	expected := map[string]string{"a": "null", "b": " ", "c": "~", "d": "  x\ny"}
	if err != nil || !reflect.DeepEqual(actual.Set, expected) || *actual.Count != -10 {
		t.Errorf("got %+v, %v", actual, err)
	}
}

func TestInvalidDocumentsAreRejected(t *testing.T) {
	bomb := "inner:\n- &a0 {name: x}\n"
	for i := range 60 {
		bomb += fmt.Sprintf("- &a%d {inner: [*a%[2]d, *a%[2]d]}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"times: [1s, ~]":          "times[1]: is empty",
		"inner:\n-\n":             "inner[0]: is empty",
		"max_count: 1.5":          "is not a whole number",
		bomb:                      "aliases stand for text over the limit of 4 MiB",
		"inner: &a [{inner: *a}]": "aliases stand for text over the limit of 4 MiB",
		"times: [" + strings.Repeat("0,", maxValues) + "]": "over the limit of 5000000 keys and values",
		strings.Repeat("[", 10_001):                        "values are nested over the limit of 10000 deep",
		"inner: [&a {name: x}, {<<: *a}]":                  "inner[1]: YAML's merge key << is not read",
		"active: " + strings.Repeat("x", 10_000):           `xxx" is not true or false`,
	} {
		if _, err := Decode([]byte(text), new(sample)); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 1000 {
			t.Errorf("%.40q: got %.1100v, want %s", text, err, want)
		}
	}
}

// FuzzDecode demands a line for each mistake, and that what is read survives being written by the library.
func FuzzDecode(f *testing.F) {
	f.Add("Name: [a, b]\nmax-count: '010'\ntimes: 1 ms; 2S\nset: {a: b}\ninner:\n- &x {active: true}\n- *x\n")
	f.Fuzz(func(t *testing.T, text string) {
		var read, again sample
		if _, err := Decode([]byte(text), &read); err != nil {
			if wrong, ok := errors.AsType[*Error](err); !ok || wrong.Line < 1 {
				t.Errorf("%#v has no line", err)
			}
			return
		}
		written, _ := yaml.Marshal(read)
		var plain, plainAgain any
		_, err := Decode(written, &again)
		rewritten, _ := yaml.Marshal(again)
		if err := errors.Join(err, yaml.Unmarshal(written, &plain), yaml.Unmarshal(rewritten, &plainAgain)); err != nil || !reflect.DeepEqual(plain, plainAgain) {
			t.Errorf("wrote\n%s\nand then\n%s\n%v", written, rewritten, err)
		}
	})
}
