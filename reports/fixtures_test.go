package reports

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/harness"
	"example.com/squall/harness/compare"
	"example.com/squall/history"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// injectionText would be a formula, end a cell, and run a script, if a report let it.
const injectionText = `=1+1|</script><script>window.hacked=1</script><img src=x onerror="window.hacked=1">`

const millisecond = time.Millisecond

// newBusyRun has that many operations, one a millisecond, of which every other
// times out, with that many messages for each. A partition covers its third
// quarter, and the witness names the operation at two thirds.
func newBusyRun(ops, messages int, text func(i int) string) *harness.Recording {
	const nodes, clients = 5, 4
	end := time.Duration(ops) * millisecond
	r := &harness.Recording{Clients: clients, Record: cluster.Record{Elapsed: end}}
	r.Record.InjectedFaults = []nemesis.InjectedFault{{Kind: nemesis.Partition, Nodes: []topology.ID{1}, Start: end / 2, End: end * 3 / 4}}
	r.Record.Trace = trace.Trace{{Node: 1, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: "leader", Value: true}, {Name: "term", Value: int64(1)}}}}
	dice := rand.New(rand.NewPCG(1, 2))
	for i := range ops {
		at := time.Duration(i) * millisecond
		call := history.Event{Process: i, F: "write", Key: "0", Value: history.Int(i), Time: at}
		done := call
		done.Type, done.Time = []history.Type{history.OK, history.Info}[i%2], at+millisecond/2+time.Duration(dice.IntN(400_000))
		r.Record.History = append(r.Record.History, call, done)
		r.Record.Logs = append(r.Record.Logs, cluster.LogLine{Time: at, Node: topology.ID(i % nodes), Text: text(i)})
		for j := range messages {
			id := trace.MessageID{From: topology.ID(j % nodes), To: topology.ID((j + 1 + i%(nodes-1)) % nodes), Step: uint32(i*messages + j)}
			send := trace.Event{Time: at + time.Duration(j)*millisecond/time.Duration(messages), Node: id.From, Kind: trace.Send, Layer: trace.Algorithm, Msg: id, Text: text(int(id.Step))}
			recv := send
			recv.Node, recv.Kind, recv.Time = id.To, trace.Recv, send.Time+1+time.Duration(dice.IntN(int(millisecond)/messages-1))
			r.Record.Trace = append(r.Record.Trace, send)
			if id.Step%50 != 49 {
				r.Record.Trace = append(r.Record.Trace, recv)
			}
		}
	}
	blamed := int32(ops * 2 / 3 / 2 * 4)
	operation := history.Operation{Call: blamed, Completion: blamed + 1}
	failure := checkers.Failed("linearizable", "it is stale%s", r.Record.History.FormatOperationList([]history.Operation{operation}))
	witness := checkers.NewOperationWitness("stale-value", r.Record.History, operation)
	r.Result = &harness.Result{
		Impl: "kv/busy", On: harness.Sim, Nodes: nodes, Dir: "out/busy", Verdict: checkers.Fail, Ops: harness.Ops{OK: ops / 2, Info: ops / 2},
		Checks: []checkers.Result{failure.WithWitness(witness)},
	}
	return r
}

func formatPlainMessage(i int) string {
	return fmt.Sprintf("%s{Index:%d}", []string{"Append", "Ack", "Vote"}[i%3], i)
}

// newInjectionRun has that text wherever a user can put any.
func newInjectionRun() *harness.Recording {
	r := newBusyRun(6, 2, func(int) string { return injectionText })
	for i := range r.Record.History {
		r.Record.History[i].F, r.Record.History[i].Key = injectionText, injectionText
	}
	r.Record.Trace[0].Vars = []trace.Var{{Name: injectionText, Value: true}, {Name: "x", Value: injectionText}}
	r.Record.Trace[1].Layer, r.Record.Trace[3].Text, r.Record.Trace[3].Type = injectionText, "", injectionText
	r.Record.InjectedFaults[0].Kind, r.Record.InjectedFaults[0].Mode = nemesis.Custom, injectionText
	r.Scenario.Impl = injectionText
	result := r.Result
	result.Impl, result.Dir, result.OutsideModel, result.Story = injectionText, injectionText, injectionText, []string{"1. At 1ms, " + injectionText}
	result.StorySteps = []harness.StoryStep{{Text: injectionText, Seconds: new(0.001)}}
	result.Checks[0].Name, result.Checks[0].Explanation = injectionText, injectionText+"\n```\n\n"+result.Checks[0].Explanation
	result.Faults = []harness.FaultOutcome{{Kind: nemesis.Custom, Mode: injectionText, Note: injectionText}}
	return r
}

// newSweptComparison has a variant for each name, over two sizes and three rates. The last variant is unsafe.
func newSweptComparison(variants ...string) *compare.Comparison {
	c := &compare.Comparison{Name: variants[0], On: harness.Sim, Count: 3, Variants: variants, Axes: []string{"nodes", "rate"}, Conclusion: variants[0] + " wins."}
	for _, nodes := range []float64{3, 5} {
		for _, rate := range []float64{100, 1000, 10000} {
			for i, variant := range variants {
				cell := compare.Cell{Variant: variant, Nodes: int(nodes), Verdict: checkers.Pass, Notes: []string{variant}, Point: compare.Point{
					{Axis: "nodes", Value: formatExact(nodes), Number: &nodes}, {Axis: "rate", Value: formatExact(rate), Number: &rate},
				}}
				for metric, value := range map[string]float64{compare.Throughput: min(rate, 9000/nodes), compare.LatencyP50: nodes * rate / 1e6} {
					cell.Summaries = append(cell.Summaries, compare.MetricSummary{
						Metric: metric, Samples: []float64{value / 2, value, value * 2}, Median: value, Low: value / 2, High: value * 2, Confidence: 0.75,
					})
				}
				cell.Latency = []compare.Quantile{{Fraction: 0.5, Seconds: 0.001}, {Fraction: 0.99, Seconds: 0.01}, {Fraction: 1, Seconds: 0.1}}
				if i == len(variants)-1 {
					cell.Mark, cell.Verdict, cell.Explanation = compare.Unsafe, checkers.Fail, variant
				}
				c.Cells = append(c.Cells, cell)
			}
		}
	}
	return c
}

func mustVisualize(t testing.TB, r *harness.Recording, w Window) *Visualization {
	t.Helper()
	d, err := NewVisualization(r, w)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func newPageWriter(d *Visualization) func(io.Writer) error {
	return func(w io.Writer) error { return d.WritePage(w, "chaos") }
}

func captureOutput(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// listXMLElements lists those of an XML text, each with its attributes in order and its own text.
func listXMLElements(t *testing.T, text string) (list []string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(text)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return list
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			words := []string{token.Name.Local}
			slices.SortFunc(token.Attr, func(a, b xml.Attr) int { return cmp.Compare(a.Name.Local, b.Name.Local) })
			for _, a := range token.Attr {
				words = append(words, a.Name.Local+"="+a.Value)
			}
			list = append(list, strings.Join(words, " "))
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				list[len(list)-1] += " >" + text
			}
		}
	}
}
