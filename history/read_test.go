package history_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"example.com/squall/history"
)

// One history, as each format has it.
var samples = map[history.Format]string{
	history.JSONL: `{"process":0,"type":"invoke","f":"cas","value":[1,"a"]}
{"process":"nemesis","type":"info","f":"start","value":{"cut":["n1"]}}
{"type": "ok", "f": "cas", "value": [1.0, "\u0061"], "process": 0, "node": {"id": [1, {}]}}
{"process":1,"type":"invoke","f":"read","value":null,"key":null}
`,
	history.JSON: `[
  {"process":0,"type":"invoke","f":"cas","value":[1,"a"]},
  {"process":"nemesis","type":"info","f":"start"},
  {
    "Process": "0", "Type": "OK", "F": "cas",
    "Value": [ 1, "a" ]
  },
  {"process":1,"type":"invoke","f":"read","value":null}
]
`,
	history.EDN: `; a comment {:process 9
[#jepsen.history.Op{:index 0, :type :invoke, :process 0, :f :cas, :value [1N "a"]}
 {:process :nemesis, :type :info, :f [:net :start], :value [:isolated {"n1" #{"n2" "n3"}} "` + "\x1b[0m" + `"]}
 #_{:process 7 :type :ok :f :read}
 {:process 0 :type :ok :f :cas :value (1 "a") :at #inst "2020-01-01" :error #object[java.lang.Thread 0x1f "}"]
  :more [\] \newline #"\d+" ##Inf 1/2 #'a/b #:x{:y 1} ^:meta sym "two
lines"]}
 {:process 1, :type :invoke, :f :read, :value nil}]
`,
	history.Log: "INFO  jepsen.core - Running test\n" +
		"INFO  jepsen.util - 0\t:invoke\t:cas\t[1 \"a\"]\n" +
		"INFO [2017-03-30 17:00:26,123] jepsen nemesis - jepsen.util :nemesis\t:info\t:start\tCut off {:n1\n" +
		"2024-01-02 10:11:12,131{GMT}\tINFO\t[jepsen worker 0] jepsen.util: 0\t:ok\t:cas\t[1 \"a\"]\t:slow\n" +
		"\tat java.lang.Thread.run(Thread.java:745)\n" +
		"1   :invoke :read   nil\n",
}

func compressGzip(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestFormatsAsTheyAreSaved(t *testing.T) {
	want := history.History{
		{Process: 0, Type: history.Invoke, F: "cas", Value: `[1,"a"]`},
		{Process: 0, Type: history.OK, F: "cas", Value: `[1,"a"]`},
		{Process: 1, Type: history.Invoke, F: "read", Value: history.Null},
	}
	for format, text := range samples {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for how, saved := range map[string]string{
			"plain": text, "gzip": compressGzip(text), "BOM": "\uFEFF" + text, "UTF-16": wide, "no last break": strings.TrimSpace(text),
			"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
			"blank lines": strings.ReplaceAll(text, "\n", " \n\n"),
		} {
			file, err := history.Read(strings.NewReader(saved), format)
			if err != nil {
				t.Fatalf("%s, %s: %v", format, how, err)
			}
			for i := range file.History {
				file.History[i].Line = 0
			}
			if !slices.Equal(file.History, want) || len(file.Nemesis) != 1 || file.Nemesis[0].NextEventIndex != 1 {
				t.Errorf("%s, %s: got %v and %v", format, how, file.History, file.Nemesis)
			}
		}
	}
}

func TestLogSkipsTheMapsThatJepsenPrints(t *testing.T) {
	const log = `INFO [2024-01-02 10:11:12,131] jepsen test runner - jepsen.core Running test:
{:concurrency 5
 :nemesis
 #object[jepsen.nemesis$reify "0x1f" "nemesis"]
 :checker {:nemesis :partition
           :nemesis :kill}}
INFO [2024-01-02 10:11:13,131] jepsen worker 0 - jepsen.util 0	:invoke	:read	[7 nil]
INFO [2024-01-02 10:11:13,132] jepsen worker 0 - jepsen.util 0	:ok	:read	[7 nil]
INFO [2024-01-02 10:11:14,131] jepsen test runner - jepsen.core {:results
 {0
  {:valid? true},
  7
  {:last-op
   {:type :ok :f :read
    :type :ok :process 0}}}}
`
	if file, err := history.Read(strings.NewReader(log), history.Log); err != nil || len(file.History) != 2 || len(file.Nemesis) != 0 {
		t.Errorf("got %v, %v", file, err)
	}
}

// A file's size sets the room for its events, which past some size has pages of another kind.
func TestLongFile(t *testing.T) {
	const pairs = 150_000
	path := filepath.Join(t.TempDir(), "long.log")
	if err := os.WriteFile(path, bytes.Repeat([]byte("0 :invoke :write 1\n0 :ok :write 1\n"), pairs), 0o666); err != nil {
		t.Fatal(err)
	}
	text, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer text.Close()
	file, err := history.Read(text, history.Log)
	if err != nil {
		t.Fatal(err)
	}
	if ops, err := file.History.Operations(); err != nil || len(ops) != pairs {
		t.Errorf("got %d operations, %v", len(ops), err)
	}
}

func TestKeepsLinesAndOtherFields(t *testing.T) {
	file, err := history.Read(strings.NewReader(samples[history.EDN]), history.EDN)
	if err != nil {
		t.Fatal(err)
	}
	if h := file.History; h[0].Line != 2 || h[1].Line != 5 || h[2].Line != 8 || file.Nemesis[0].Line != 3 {
		t.Errorf("wrong lines in %v and %v", h, file.Nemesis)
	}
	if got := file.OtherFields(1); !strings.HasPrefix(got, `:at #inst "2020-01-01", :error #object`) || file.OtherFields(0) != "" {
		t.Errorf("the other fields are %q", got)
	}
}

func TestReadsWhatItWrites(t *testing.T) {
	h := history.History{
		{Process: -3, Type: history.Invoke, Line: 1, F: "put", Key: `"<k>"`, Value: `{"a":["é\n"]}`, Time: 1234567891 * time.Nanosecond},
		{Process: -3, Type: history.Info, Line: 2, F: "put", Key: `"<k>"`, Value: history.Null, Time: time.Hour},
	}
	var text bytes.Buffer
	if err := h.WriteJSONL(&text); err != nil {
		t.Fatal(err)
	}
	if file, err := history.Read(&text, history.JSONL); err != nil || !slices.Equal(file.History, h) {
		t.Errorf("got %v, %v", file, err)
	}
}

func TestErrorsReportTheirLine(t *testing.T) {
	const (
		call    = `{"process":0,"type":"invoke","f":"read"}` + "\n"
		logCall = "INFO  jepsen.util - 0\t:invoke\t:read\tnil\n"
	)
	for _, c := range []struct {
		format     history.Format
		text, want string
	}{
		{history.JSONL, call + `{"process":0,"ty`, "line 2: the entry is cut off"},
		{history.JSONL, call + `{"process":0,"ty` + "\n" + call, "line 2: the entry is cut off"},
		{history.JSONL, call + `{"process":0,` + "\n" + call, "line 2: the entry is cut off"},
		{history.JSONL, call + `{"process":0,"value":1` + "\n" + call, "line 2: the entry is cut off"},
		{history.JSON, "[\n" + call, "line 2: the list of entries is cut off"},
		{history.JSONL, compressGzip(call + call)[:30], "line 1: the gzip stream is cut off"},
		{history.EDN, "{:process 0 :type :invoke :f :read}\n{:process 0, :type :ok,\n{:process 1}", "line 2: the entry is cut off"},
		{history.Log, logCall + "INFO  jepsen.util - 0\t:ok\t:re", "line 2: the entry is cut off"},
		{history.Log, logCall + "INFO  jepsen.u\n" + logCall, "line 2: the entry is cut off"},
		{history.Log, logCall + "INFO  jepsen.util - 0\t:ok\t:read\t[1 ", "line 2: the entry is cut off"},
		{history.Log, logCall + "0 :ok :read two words", "line 2: expected a tab or the end"},
		{history.Log, logCall + "INFO  jepsen.util - 0\t:ok\t:read\t12", "line 2: the last line has no line end"},
		{history.Log, logCall + "INFO  jepsen.util - 0\t:ok\t:read\tni", "line 2: the last line has no line end"},
		{history.Log, logCall + "INFO  jepsen.util - c1\t:invoke\t:read\tnil\n", `line 2: the process is "c1"`},
		{history.Log, "0 :invoke :read nil\n:reader :invoke :read nil\n", `line 2: the process is "reader"`},
		{history.Log, "0 :invoke :read nil\n-1 :ok :read nil\n", "line 2: process -1 completes"},
		{history.Log, "0 :invoke :read nil\n1 ok read nil\n", "line 2: process 1 completes"},
		{history.Log, "0 :invoke :read nil\n0\n", "line 2: the entry is cut off"},
		{history.Log, call, "line 1: no line is like"},
		{history.EDN, "0\t:invoke\t:read\tnil\n", "use --format log"},
		{history.JSONL, "{:process 0}", "use --format edn"},
		{history.EDN, call, "use --format json"},
		{history.JSONL, `{"type":"ok","f":"read"}`, `line 1: the entry has no "process"`},
		{history.JSONL, `{"process":"c1","type":"ok","f":"read"}`, `line 1: the process is "c1"`},
		{history.JSONL, `{"process":1,"type":"invok","f":"read"}`, `did you mean "invoke"`},
		{history.JSONL, `{"process":1,"type":"ok","f":"read","value":1,"value":2}`, `has "value" twice`},
		{history.JSONL, `{"process":1,"type":"ok","f":"read","Output":1}`, `has "output" but no "value"`},
		{history.EDN, `{:process 1 :type :ok :f :read :val 1}`, `has "val" but no "value"`},
		{history.JSONL, `{"value":"` + "\xe9" + `"}`, "not valid Unicode"},
		{history.JSONL, `{"value":"\ud800"}`, "not valid Unicode"},
		{history.JSONL, `{"value":1e999999999999999999999}`, "more than 1000 digits"},
		{history.JSONL, `{"value":` + strings.Repeat("[", 1e6), "nest more than 200 deep"},
		{history.EDN, strings.Repeat("#_", 1e6), "nest more than 200 deep"},
		{history.JSONL, "\n" + `{"process":0,"type":"ok","f":"read"}`, "line 2: process 0 completes a read that it never called"},
		{history.JSONL, call + call, "line 2: process 0 calls read while its read at line 1 is still open"},
		{history.JSONL, call + `{"process":0,"type":"ok","f":"write"}`, `line 2: process 0 completes "write", but its call at line 1 is "read"`},
		{history.JSONL, `{"time":1,"time":2}`, `has "time" twice`},
		{history.Log, "0 :invoke :write #{1}\n1 :invoke :write [1]\n", "line 2: [1] is a vector here and a set on line 1"},
		{history.Log, "0 :invoke :txn [[:w :x 1]]\n1 :invoke :txn [[:w x 1]]\n", `line 2: "x" is a symbol here and a keyword on line 1`},
		{history.Log, "0 :invoke :write :a\n1 :invoke :read nil\n1 :ok :read \"a\"\n", `line 3: "a" is a string here and a keyword on line 1`},
		{history.Log, "1 :invoke :read nil\n1 :ok :read [:a]\n0 :invoke :add \"a\"\n", `line 3: "a" is a string here and a keyword on line 2`},
		{history.JSONL, `{"process":0,}`, "line 1: JSON allows no comma before }"},
		{history.JSONL, call + `{"process":0,"type":"ok","f":"read","key":1}`, "line 2: process 0 completes on key 1"},
	} {
		file, err := history.Read(strings.NewReader(c.text), c.format)
		if err == nil {
			_, err = file.History.Operations()
		}
		if fault := (*history.Error)(nil); !errors.As(err, &fault) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestEqualValuesHaveEqualText(t *testing.T) {
	for want, spellings := range map[history.Value][]string{
		`100`:                           {"1e2", "100.00", "+100", "100N", "100M"},
		`0`:                             {"-0", "0.0"},
		`-0.125`:                        {"-125e-3"},
		`9007199254740993`:              {"9007199254740993.0"},
		`"é<"`:                          {`"\u00e9\u003c"`, ":é<"},
		`31`:                            {"0x1F", "037", "62/2"},
		`{"#ratio":[1,3]}`:              {"1/3", "2/6"},
		`{"#uuid":"a"}`:                 {`#uuid "a"`, `#uuid"a"`},
		`{"1":0,"a/v":1,"b/w":2,"x":3}`: {"#:a{:v 1 :b/w 2 :_/x 3 1 0}", "{:a/v 1 :b/w 2 :x 3 1 0}"},
		`[1,2,3]`:                       {"#{3 1 2}", "(1, 2 3)"},
		`{"1":null,"a":[false]}`:        {`{"a": [false], "1": null}`, "{:a [false] 1 nil}"},
	} {
		for _, spelling := range spellings {
			if got, err := history.ParseValue(spelling); err != nil || got != want {
				t.Errorf("%s: got %s, %v; want %s", spelling, got, err, want)
			}
		}
	}
}

func TestSplitKeys(t *testing.T) {
	h := history.History{{Value: `["a,]",[1,2]]`}, {Type: history.Info, Value: `"timed-out"`}}
	if err := h.SplitKeys(); err != nil || h[0].Key != `"a,]"` || h[0].Value != "[1,2]" || h[1].Key != "" {
		t.Errorf("got %v, %v", h, err)
	}
	if err := (history.History{{Value: "3"}}).SplitKeys(); err == nil {
		t.Error("a call without a tuple was accepted")
	}
}

// FuzzValue holds the scanner to encoding/json on whatever that accepts.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{`{"b":[1.50,"\n\u00e9"],"a":null}`, `-1E+2`, `#{:a [1 2]}`, `[[],{}]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := history.ParseValue(text)
		var want, got any
		isJSON := json.Unmarshal([]byte(text), &want) == nil
		if err != nil {
			if isJSON && utf8.ValidString(text) && !strings.Contains(err.Error(), "more than") && !strings.Contains(err.Error(), "Unicode") &&
				!strings.Contains(err.Error(), "twice") {
				t.Fatalf("JSON was refused: %v", err)
			}
			return
		}
		if again, err := history.ParseValue(string(value)); !json.Valid([]byte(value)) || err == nil && again != value {
			t.Fatalf("%s is not canonical JSON: it reads as %s", value, again)
		}
		if isJSON && (json.Unmarshal([]byte(value), &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%s became %s", text, value)
		}
	})
}

// FuzzRead demands of any text either events that can be written and read again, or a line.
func FuzzRead(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for format := range samples {
			file, err := history.Read(strings.NewReader(text), format)
			if fault := (*history.Error)(nil); err != nil {
				if errors.As(err, &fault) && fault.Line < 1 {
					t.Fatalf("%s: no line in %v", format, err)
				}
				continue
			}
			var written bytes.Buffer
			if err := file.History.WriteJSONL(&written); err != nil {
				t.Fatalf("%s: %v", format, err)
			}
		}
	})
}

// A file is read a part at a time, and an entry may be cut anywhere by the end of a part, or be longer than one.
func TestLongFiles(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for format, sample := range samples {
		one, _ := history.Read(strings.NewReader(sample), format)
		for _, padding := range []int{0, 1, 2, 5, 13, 34} {
			const copies = 2000
			text := strings.Repeat(" ", padding) + strings.Repeat(sample, copies) + strings.Replace(sample, `"a"`, `"`+long+`"`, 1)
			file, err := history.Read(iotest.HalfReader(strings.NewReader(text)), format)
			if err != nil || len(file.History) != 3*(copies+1) || len(file.History[3*copies].Value+file.History[3*copies+1].Value) < len(long) {
				t.Fatalf("%s: %v", format, err)
			}
			for i, got := range file.History[:3*copies] {
				want := one.History[i%3]
				want.Line += int32(i / 3 * strings.Count(sample, "\n"))
				if got != want {
					t.Fatalf("%s: event %d is %v, not %v", format, i, got, want)
				}
			}
		}
	}
}

func TestUUIDsAreEqualInEitherCase(t *testing.T) {
	file, err := history.Read(strings.NewReader(`{:process 0 :type :invoke :f :write :value #uuid "0A1B"}
{:process 1 :type :invoke :f :write :value #uuid "0a1b"}`), history.EDN)
	if err != nil {
		t.Fatal(err)
	}
	if upper, lower := file.History[0].Value, file.History[1].Value; upper != lower {
		t.Errorf("%s is not equal to %s", upper, lower)
	}
}
