package reports

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/harness/compare"
	"example.com/squall/internal/plot"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

func TestRewordingAnExplanationDoesNotChangeTheDiagram(t *testing.T) {
	draw := func(explanation string) (*Visualization, *diagram) {
		r := newBusyRun(100, 2, formatPlainMessage)
		r.Result.Checks[0].Explanation = explanation
		d := mustVisualize(t, r, Window{})
		return d, d.buildDiagram("t", maxEvents)
	}
	expected, expectedDiagram := draw("")
	if marks := expectedDiagram.styles["blamed"].Marks; len(marks) != 1 || marks[0].From != 66*millisecond {
		t.Fatalf("highlighted operations = %v, expected the one at 66ms", marks)
	}
	if w := expected.window; w.From == 0 || w.From > 66*millisecond || w.To < 66*millisecond {
		t.Fatalf("window = %v, expected a range around 66ms", w)
	}
	for _, explanation := range []string{"stale read", "at 51ms, n1 answered client 3: 1ms to 2ms"} {
		actual, actualDiagram := draw(explanation)
		if actual.window != expected.window || actualDiagram.renderChart(maxMarks).SVG != expectedDiagram.renderChart(maxMarks).SVG {
			t.Errorf("explanation %q changes the diagram; window = %v, expected %v", explanation, actual.window, expected.window)
		}
	}
}

func TestFaultsAndTimeoutsShareOneAxis(t *testing.T) {
	g := mustVisualize(t, newBusyRun(100, 2, formatPlainMessage), Window{0, 100 * millisecond}).buildDiagram("t", maxEvents)
	svg := listXMLElements(t, g.renderChart(maxMarks).SVG)
	// The axis runs from 62 to 902, so a millisecond is 8.4 wide. The operation at 51ms is client 3's.
	for what, want := range map[string]string{
		"the band on n1":        fmt.Sprintf("rect height=%v width=210 x=482 y=%v", g.nodeGap, g.lanes[1]-g.nodeGap/2),
		"a timed-out operation": fmt.Sprintf(" x=490.4 y=%v", g.lanes[topology.Client(3)]-5),
		"the fault in words":    ">partition",
		"the legend":            ">timed out or unanswered",
	} {
		if !slices.ContainsFunc(svg, func(e string) bool { return strings.HasSuffix(e, want) }) {
			t.Errorf("%s is missing: %s", what, want)
		}
	}
	if blamed := g.styles["blamed"].Marks; len(blamed) != 1 || blamed[0].From != 66*millisecond {
		t.Errorf("the witness is %v", blamed)
	}
}

func TestMessagesAndStatesAreDrawnAsTheyHappened(t *testing.T) {
	message := func(at time.Duration, kind trace.Kind, number uint32) trace.Event {
		return trace.Event{Time: at, Node: topology.ID(kind - trace.Send), Kind: kind, Layer: trace.Algorithm, Msg: trace.MessageID{To: 1, Step: number}, Type: "m"}
	}
	set := func(at time.Duration, name string, value bool) trace.Event {
		return trace.Event{Time: at, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: name, Value: value}}}
	}
	r := &harness.Recording{Result: &harness.Result{Nodes: 2}}
	r.Record.Trace = trace.Trace{
		set(1, "leader", true), message(2, trace.Send, 1), message(3, trace.Send, 2), message(4, trace.Recv, 1), message(5, trace.Recv, 1),
		set(6, node.Crashed, true), set(7, node.Crashed, false),
	}
	g := mustVisualize(t, r, Window{}).buildDiagram("t", maxEvents)
	for style, want := range map[string]string{"message m": "[2ns-4ns 2ns-5ns]", "lost algorithm": "[3ns-6ns]", "state leader": "[1ns-6ns]", "state crashed": "[6ns-7ns]"} {
		if got := fmt.Sprint(mapSlice(g.styles[style].Marks, func(m plot.Mark) string { return fmt.Sprint(m.From, "-", m.To) })); got != want {
			t.Errorf("%s: %s, want %s", style, got, want)
		}
	}
}

func TestAnEmptyRunIsDrawn(t *testing.T) {
	d := mustVisualize(t, &harness.Recording{Result: &harness.Result{Dir: "out/empty", Verdict: checkers.Fail}}, Window{})
	if page := captureOutput(t, newPageWriter(d)); !strings.Contains(page, "nothing was checked") || strings.Contains(d.RenderCharts()[0].SVG, "NaN") {
		t.Error("the page does not say so, or the diagram is broken")
	}
}

// Text that does not compress is the worst case for a page's size.
func TestAPageOfNoiseStaysSmall(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	noise := func(int) string {
		text := make([]byte, 200)
		for i := range text {
			text[i] = byte('!' + dice.IntN(90))
		}
		return string(text)
	}
	if page := captureOutput(t, newPageWriter(mustVisualize(t, newBusyRun(3000, 8, noise), Window{}))); len(page) >= 5e6 || !strings.Contains(page, "this page holds the") {
		t.Errorf("the page has %d bytes, or does not say what it leaves out", len(page))
	}
}

func TestRatesAddUp(t *testing.T) {
	d := mustVisualize(t, newBusyRun(1030, 1, formatPlainMessage), Window{})
	total := 0
	for line := range strings.Lines(captureOutput(t, d.plotThroughput().WriteSamples)) {
		var from, to, rate float64
		var count int
		if _, err := fmt.Sscanf(line, "operation ok,%g,%g,%d,%g", &from, &to, &count, &rate); err != nil {
			continue
		}
		total += count
		if rate < 495 || rate > 505 {
			t.Errorf("500 operations a second are counted as %s", line)
		}
	}
	if total != 515 {
		t.Errorf("%d operations are counted, want 515", total)
	}
}

func TestChartsAreWellFormedAndHaveSamples(t *testing.T) {
	c := newSweptComparison(injectionText, "b")
	figures := slices.Concat(mustVisualize(t, newInjectionRun(), Window{}).RenderCharts(), PlotComparisons([]*compare.Comparison{c, c}))
	names := map[string]bool{}
	for _, f := range figures {
		for _, e := range listXMLElements(t, f.SVG) {
			if strings.HasPrefix(e, "script") || strings.HasPrefix(e, "img") || strings.Contains(e, "NaN") || strings.Contains(e, "Inf") {
				t.Errorf("%s has %s", f.Name, e)
			}
		}
		if samples := captureOutput(t, f.WriteSamples); strings.Count(samples, "\n") < 2 || strings.Contains(samples, "\n\"=") || strings.Contains(samples, ",\"=") {
			t.Errorf("the samples of %s are\n%s", f.Name, samples)
		}
		if names[f.Name] || strings.ContainsAny(f.Name, "/<|.") {
			t.Errorf("%q is no name for a new file", f.Name)
		}
		names[f.Name] = true
	}
}

func TestAComparisonHasItsThreeKindsOfPlot(t *testing.T) {
	g := newChartSet(newSweptComparison("good", "broken"))
	if got := []int{len(g.Load), len(g.Scaling), len(g.Distributions)}; !slices.Equal(got, []int{1, 2, 6}) {
		t.Fatalf("the numbers of plots are %v", got)
	}
	// What is not ranked has crosses and no curve.
	if svg := g.Load[0].SVG; strings.Count(svg, `stroke-width="1.6"`) != 2*2 || !strings.Contains(svg, "broken nodes=5 (not ranked)") {
		t.Errorf("the curves are wrong in\n%s", svg)
	}
	if samples := captureOutput(t, g.Load[0].WriteSamples); strings.Count(samples, "\n") != 1+12*2*3 || !strings.Contains(samples, "good,nodes=5 rate=10000,,throughput,900\n") {
		t.Errorf("the samples are\n%s", samples)
	}
}
