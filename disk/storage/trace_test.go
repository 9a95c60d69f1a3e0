package storage

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func openText(t *testing.T, text string) (*Trace, error) {
	path := filepath.Join(t.TempDir(), "t")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return OpenTrace(path, 0)
}

var traceDialects = []string{
	"1000000 0 8 8 1\n3000000 0 64 16 0\n",
	"1000000 0 8 8 1\r3000000 0 64 16 0\r",
	"\ufeff# a comment\r\n1,0,8,8,0x41\r\n\r\n3.0;0;64;16;2",
	"fio version 2 iolog\nf add\nf open\nf read 4096 4096\nf wait 2000 0\nf trim 0 512\nf write 32768 8192\nf close\n",
	"fio version 3 iolog\n5 f add\n100 f read 4096 4096\n2100 f WRITE 32768 8192\n",
}

func TestDialectsOfOneTrace(t *testing.T) {
	for _, text := range traceDialects {
		trace, err := openText(t, text)
		if err != nil {
			t.Fatal(err)
		}
		sample, err := mustNewAnalysis(t, parseModel(t, plainFlash), Workload{Trace: trace}).sampleWorkload()
		assertNear(t, "span", trace.Span, 0.002, 1e-9)
		if err != nil || !slices.Equal(sample, []Request{{Read, 4096, 4096}, {Write, 32768, 8192}}) {
			t.Errorf("%q gives %v, %v", text, sample, err)
		}
	}
}

func TestInvalidTracesAreRejected(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "holds no request",
		"1 0 8 8 1\n\n2 0 8 8\n":                 ":3: has 4 fields",
		"-1 0 8 8 1":                             `:1: the time "-1"`,
		"5 0 8 8 1\n4 0 8 8 1":                   ":2: the time goes back",
		"1 0 8 0 1":                              `:1: the size "0"`,
		"fio version 3 iolog\n1 f peek 0 512":    `:2: "peek"`,
		"fio version 9 iolog":                    ":1: only versions",
		"1 0 8 8 1\n" + strings.Repeat("x", 1e5): ":2: ",
	} {
		if _, err := openText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

// The formulas take a load to be spread evenly, so only the simulation sees that one channel gets it all.
func TestTraceThatOverloadsOneChannelIsUnstable(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&text, i*20_000, "0 8 8 1")
	}
	trace, err := openText(t, text.String())
	if err != nil {
		t.Fatal(err)
	}
	p, err := Predict(Question{Model: &Presets()[2], Workload: Workload{Trace: trace}, Load: Load{Rate: trace.Rate()}, Requests: 5000})
	if err != nil || len(p.Answers) != 2 {
		t.Fatal(p, err)
	}
	for _, a := range p.Answers {
		assertNear(t, "capacity", a.Capacity, 1/70e-6, 0.05)
		if !a.Unstable || !math.IsInf(a.Latency.Mean, 1) || !math.IsInf(a.P99, 1) {
			t.Errorf("%s: %+v", a.Method, a.Result)
		}
	}
}

func TestSaturationCoversEntireLongTrace(t *testing.T) {
	small, large := strings.Repeat("0 0 0 2 1\n", 2*maxSampleRequests), strings.Repeat("0 0 0 198 1\n", 2*maxSampleRequests)
	for _, text := range []string{small + large, large + small} {
		trace, err := openText(t, text)
		if err != nil {
			t.Fatal(err)
		}
		assertNear(t, "capacity", mustNewAnalysis(t, parseModel(t, "phases: [{name: wire, bandwidth: 51.2MB/s}]"), Workload{Trace: trace}).Capacity, 1000, 0.01)
	}
}

func TestRecordedTrace(t *testing.T) {
	corpus := os.Getenv("SQUALL_CORPUS")
	if corpus == "" {
		t.Skip("SQUALL_CORPUS is not set")
	}
	trace, err := OpenTrace(filepath.Join(corpus, "blocktraces", "tpcc-small.trace"), 0)
	if err != nil {
		t.Fatal(err)
	}
	assertNear(t, "span", trace.Span, 1.075002-0.938513, 1e-9)
	r, err := mustNewAnalysis(t, Presets()[2], Workload{Trace: trace}).Simulate(Load{Rate: trace.Rate()}, 1e6, 1)
	// The run ends when the last request does, which is within the longest latency of its arrival.
	if late := float64(r.Jobs)/r.Throughput - trace.Span; err != nil || r.Jobs != 6999 || late <= 0 || late > r.P999 {
		t.Errorf("%d requests end %vs after the trace: %v", r.Jobs, late, err)
	}
}

func FuzzTrace(f *testing.F) {
	for _, text := range traceDialects {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := openText(t, text)
		if err != nil {
			return
		}
		next, done := trace.openStream()
		for r, pause, ok := next(); ok; r, pause, ok = next() {
			if r.Offset < 0 || r.Kind != Flush && r.Size < 1 || !(pause >= 0) {
				t.Errorf("%+v after %v", r, pause)
			}
		}
		if err := done(); err != nil {
			t.Error(err)
		}
	})
}
