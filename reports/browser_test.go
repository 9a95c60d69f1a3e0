package reports

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"example.com/squall/harness/compare"
	"example.com/squall/history"
	"example.com/squall/internal/plot"
	"example.com/squall/trace"
)

// A browser is a tab of headless Chromium that can reach no host.
type browser struct {
	testing.TB
	ctx context.Context
}

func startBrowser(t testing.TB) browser {
	path := ""
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	if path == "" && os.Getenv("SQUALL_REQUIRE_BROWSER") != "" {
		t.Fatal("SQUALL_REQUIRE_BROWSER is set, and Chromium is not on the PATH")
	} else if path == "" {
		t.Skip("Chromium is not on the PATH")
	}
	const patience = 5 * time.Minute
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox,
		chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.runActions()
	return b
}

func (b browser) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// evaluateScript runs a script, after the page has had time to paint what it was last told.
func evaluateScript[T any](b browser, script string) T {
	b.Helper()
	const painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](painted+".then(() => "+script+")", chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return value
}

func (b browser) requireCondition(condition string) {
	b.Helper()
	if !evaluateScript[bool](b, "Boolean("+condition+")") {
		b.Errorf("this does not hold: %s", condition)
	}
}

func (b browser) savePage(page func(io.Writer) error) (path string) {
	path = filepath.Join(b.TempDir(), "report.html")
	if err := SaveFile(path, page); err != nil {
		b.Fatal(err)
	}
	return path
}

// openPage returns once the page is painted and can be used.
func (b browser) openPage(path string) {
	b.Helper()
	b.runActions(chromedp.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()))
	evaluateScript[bool](b, `typeof ready === "undefined" || ready.then(() => new Promise((done) => requestAnimationFrame(() => done(true))))`)
}

func (b browser) getVisibleWindow() (w Window) {
	b.Helper()
	times := evaluateScript[[2]time.Duration](b, "[view.from, view.to]")
	return Window{times[0], times[1]}
}

func (b browser) click(selector string) { b.runActions(chromedp.Click(chromedp.CSS(selector))) }

// getElementCenter returns where on the screen the element that a script gives is.
func (b browser) getElementCenter(script string) (x, y float64) {
	box := evaluateScript[[2]float64](b, "((r) => [r.x + r.width / 2, r.y + r.height / 2])("+script+".getBoundingClientRect())")
	return box[0], box[1]
}

const witnessBox = `document.querySelector('.marks [stroke="` + plot.Red + `"] rect')`

func TestPages(t *testing.T) {
	tab := startBrowser(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, browser)
	}{
		{"thousands of timeouts", checkOpensAtViolation(3000, 2)},
		{"a million events", checkOpensAtViolation(25_300, 20)},
		{"zooming and searching", checkZoomAndSearch},
		{"the script paints what Go does", checkSavedSVGMatchesExport},
		{"labels have room", checkLabelSpacing},
		{"users' text stays text", checkTextIsEscaped},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, browser{t, tab.ctx}) })
	}
}

func checkOpensAtViolation(ops, messages int) func(*testing.T, browser) {
	return func(t *testing.T, b browser) {
		path := b.savePage(newPageWriter(mustVisualize(t, newBusyRun(ops, messages, formatPlainMessage), Window{})))
		if info, err := os.Stat(path); err != nil || info.Size() >= 5e6 {
			t.Fatalf("the page is too large: %v, %v", info, err)
		}
		b.openPage(path)
		at := time.Duration(ops*2/3/2*2) * millisecond
		if w := b.getVisibleWindow(); at < w.From || at > w.To || w.To-w.From > 50*millisecond {
			t.Errorf("the page opens at %v, and the violation is at %v", w, at)
		}
		if _, y := b.getElementCenter(witnessBox); y > evaluateScript[float64](b, "innerHeight") {
			t.Error("the witness is below the first screen")
		}
		b.requireCondition(`$("#witness").innerText.includes("it is stale") && $("#story").innerText.includes("a partition parts n1")`)
		b.requireCondition(`((near, box) => near.top > box.top && near.bottom < box.bottom)($(".near").getBoundingClientRect(), $(".lines").getBoundingClientRect())`)
		b.requireCondition(`performance.getEntriesByType("resource").length === 0`)
	}
}

func checkZoomAndSearch(t *testing.T, b browser) {
	d := mustVisualize(t, newBusyRun(300, 3, formatPlainMessage), Window{})
	b.openPage(b.savePage(newPageWriter(d)))
	opening := b.getVisibleWindow()

	x, y := b.getElementCenter(witnessBox)
	b.runActions(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	b.requireCondition(`!$("#tip").hidden && $("#tip").innerText.startsWith("key 0: client 200: write 200 (ok)\n200ms to ")`)
	b.runActions(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x-100, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x-100, y, chromedp.ButtonLeft))
	if moved, _ := b.getElementCenter(witnessBox); math.Abs(moved-(x-100)) > 2 {
		t.Errorf("a drag of 100 moved the diagram by %v", x-moved)
	}

	b.click("#zoom-in")
	if w := b.getVisibleWindow(); ((w.To-w.From)*2 - (opening.To - opening.From)).Abs() > 4 {
		t.Errorf("zooming into %v gives %v", opening, w)
	}
	b.click("#whole")
	if w := b.getVisibleWindow(); w.From != 0 || w.To < d.end {
		t.Errorf("the whole run is %v", w)
	}
	b.click("#opening")
	if w := b.getVisibleWindow(); w != opening {
		t.Errorf("the violation is at %v, and was at %v", w, opening)
	}

	b.runActions(chromedp.SendKeys(chromedp.CSS("#search"), "append index:30}\r"))
	if w := b.getVisibleWindow(); w.From > 10*millisecond || w.To < 10*millisecond {
		t.Errorf("the message at 10ms is not in %v", w)
	}
	b.requireCondition(`$("#found").value === "1 of 1" && document.querySelectorAll(".marks line:not([opacity])").length === 1`)

	b.click("#story li:nth-child(2)")
	if w := b.getVisibleWindow(); w.From > 150*millisecond || w.To < 150*millisecond {
		t.Errorf("the partition's start is not in %v", w)
	}
	b.runActions(chromedp.SendKeys(chromedp.CSS("#log-search"), "index:299"))
	b.requireCondition(`document.querySelectorAll(".lines p:not([hidden])").length === 1`)
	if got := evaluateScript[string](b, `unpack($('[data-name="latency"]').dataset.samples)`); got != captureOutput(t, d.writeOperations) {
		t.Errorf("the page's samples are\n%s", got)
	}
}

// checkSavedSVGMatchesExport compares the SVG that a page saves with the one that is exported, from far and from near.
func checkSavedSVGMatchesExport(t *testing.T, b browser) {
	r := newBusyRun(1000, 3, formatPlainMessage)
	r.Record.History[1].Type = history.Fail
	d := mustVisualize(t, r, Window{})
	b.openPage(b.savePage(newPageWriter(d)))
	g := d.buildDiagram("timeline", maxEvents)
	for _, w := range []Window{d.window, {0, time.Second}, {0, 7 * millisecond}, {490 * millisecond, 530 * millisecond}, {666_000_100, 666_030_000}} {
		got := listXMLElements(t, evaluateScript[string](b, fmt.Sprintf(`(paint(svg, scene, {...view, from: %d, to: %d}), markup($("#diagram figure")))`, w.From, w.To)))[1:]
		want := listXMLElements(t, g.SVG(plot.View{From: w.From, To: w.To, MaxMarks: maxMarks}))[1:]
		if len(got) != len(want) {
			t.Fatalf("at %v the page has %d elements, and the export %d", w, len(got), len(want))
		}
		for i := range got {
			if !isEqualExceptRounding(got[i], want[i]) {
				t.Fatalf("at %v the page has\n%s\nand the export\n%s", w, got[i], want[i])
			}
		}
	}
}

func isEqualExceptRounding(a, b string) bool {
	split := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, "=", " ")) }
	as, bs := split(a), split(b)
	for i := range min(len(as), len(bs)) {
		x, xErr := strconv.ParseFloat(as[i], 64)
		y, yErr := strconv.ParseFloat(bs[i], 64)
		if as[i] != bs[i] && (xErr != nil || yErr != nil || math.Abs(x-y) > 0.011) {
			return false
		}
	}
	return len(as) == len(bs)
}

// checkLabelSpacing measures the text in whatever font the browser has.
func checkLabelSpacing(t *testing.T, b browser) {
	const crowded = `[...document.querySelectorAll("svg text")].filter((text) => {
		const box = text.getBoundingClientRect(), picture = text.ownerSVGElement.getBoundingClientRect();
		const next = text.getAttribute("text-anchor") === "start" && text.nextElementSibling?.getBoundingClientRect(); // in a legend
		return box.right > picture.right || (next && next.left > box.left && next.left < box.right && next.top < box.bottom && next.bottom > box.top);
	}).map((text) => text.textContent)`
	vector := make([]int, 20)
	r := newBusyRun(10, 1, formatPlainMessage)
	end := r.Record.Elapsed
	r.Record.Trace = append(r.Record.Trace, trace.Event{Time: end - end/50, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: "vector", Value: vector}}})
	b.openPage(b.savePage(newPageWriter(mustVisualize(t, r, Window{0, end}))))
	b.requireCondition(fmt.Sprintf(`$("#diagram .labels").textContent.includes("vector %v")`, vector))
	texts := evaluateScript[[]string](b, crowded)
	b.openPage(b.savePage(NewComparisonReport([]*compare.Comparison{newSweptComparison("kv/raft rate=200", "kv/sequencer rate=200")}, "bench")[FormatHTML]))
	texts = append(texts, evaluateScript[[]string](b, crowded)...)
	if len(texts) > 0 {
		t.Errorf("these are cut off, or run into the next: %q", texts)
	}
}

func checkTextIsEscaped(t *testing.T, b browser) {
	for _, page := range []func(io.Writer) error{
		newPageWriter(mustVisualize(t, newInjectionRun(), Window{})),
		NewSuiteReport(newMixedSuite(), "chaos", "")[FormatHTML],
		NewComparisonReport([]*compare.Comparison{newSweptComparison(injectionText, "b"), newSweptComparison("a", injectionText)}, "bench")[FormatHTML],
	} {
		b.openPage(b.savePage(page))
		b.requireCondition(`!window.hacked && !document.querySelector("img") && [...document.scripts].every((s) => s.text.includes('"use strict"'))`)
		b.requireCondition(fmt.Sprintf(`document.body.innerText.includes(%q)`, injectionText))
		b.requireCondition(`document.documentElement.scrollWidth <= innerWidth`)
	}
}

// BenchmarkOpenPage times a page of a million events, from asking for it until its diagram is painted.
func BenchmarkOpenPage(b *testing.B) {
	tab := startBrowser(b)
	path := tab.savePage(newPageWriter(mustVisualize(b, newBusyRun(25_300, 20, formatPlainMessage), Window{})))
	for b.Loop() {
		tab.openPage(path)
	}
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(info.Size()), "page-B")
}
