package linearizability

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"example.com/squall/history"
)

// Bounds that keep a page small and quick, whatever the size of the history.
const (
	maxRenderedOps       = 200 // operations of the witness
	maxProcessRows       = 10
	maxContextOps        = 16   // other operations, and entries of the nemesis
	maxTooltipBytes      = 1000 // bytes of a tooltip
	visualizationTimeout = time.Second / 2
)

// Draw writes Porcupine's visualization of the witness as one HTML page, with the
// operations around it in grey. The file, which may be nil, is the one that the
// history was read from: it adds the nemesis and each entry's other fields.
func (w *Witness) Draw(out io.Writer, file *history.File) error {
	p := visualization{Witness: w, file: file}
	if slices.ContainsFunc(w.object.history, func(e history.Event) bool { return e.Process < 0 || e.Process >= maxProcessRows }) {
		p.rows = map[int]int{}
	}
	model, info := p.findLongestLinearizations(visualizationTimeout)
	info.AddAnnotations(p.buildAnnotations())
	if err := porcupine.Visualize(model, info, out); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, captionHTML, html.EscapeString(w.formatExplanation()))
	return err
}

// captionHTML follows Porcupine's page. It gives the witness in words, and scrolls to the violation.
const captionHTML = `<style>#legend svg{overflow:visible}</style>
<pre style="position:fixed;left:0;right:0;bottom:0;margin:0;padding:8px;white-space:pre-wrap;background:#fffe">%s</pre>
<div style="height:14em"></div>
<script>document.querySelector('g:not(.hidden) > .linearization-invalid.linearization-point')?.scrollIntoView({inline: 'center', block: 'center'})</script>
`

type visualization struct {
	*Witness
	file *history.File
	rows map[int]int // by process; nil if each is drawn under its own number

	rendered []history.Operation
	from, to int32 // the span of events in the visualization
}

// A labeledInput input is a model's own, with its label.
type labeledInput struct {
	input any
	label string
}

// findLongestLinearizations has Porcupine find the longest orders of the witness, which are what it draws.
func (p *visualization) findLongestLinearizations(limit time.Duration) (porcupine.Model, porcupine.LinearizationInfo) {
	o := p.object
	ops := p.ops[:min(len(p.ops), maxRenderedOps)]
	spec, operations := o.toPorcupine(ops)
	p.from = infiniteTime
	for i, q := range ops {
		operation := o.findOperation(q)
		p.rendered = append(p.rendered, operation)
		if o.history.Outcome(operation) == history.OK {
			p.from, p.to = min(p.from, q.call), max(p.to, q.ret)
		}
		operations[i].ClientId = p.getRow(operation)
		operations[i].Input = labeledInput{operations[i].Input, p.formatLabel(operation)}
		operations[i].Metadata = html.EscapeString(p.formatTooltip(operation))
	}
	model := spec
	model.Partition, model.StepContext, model.DescribeOperationMetadata = nil, nil, nil
	if p.start != nil {
		model.Init = func() any { return p.start.state }
	}
	model.Step = func(state, input, output any) (bool, any) {
		return getStepFunc(spec)(state, input.(labeledInput).input, output)
	}
	model.DescribeOperation = func(input, _ any) string { return input.(labeledInput).label }
	model.DescribeState = func(state any) string { // Porcupine puts states and metadata into the page as HTML
		if spec.DescribeState == nil {
			return html.EscapeString(fmt.Sprint(state))
		}
		return html.EscapeString(spec.DescribeState(state))
	}
	_, info := porcupine.CheckOperationsVerbose(model, operations, limit)
	return model, info
}

// getRow returns the row of an operation's process. Porcupine draws every row up to
// the highest, so processes keep their own numbers only if all are low.
func (p *visualization) getRow(operation history.Operation) int {
	process := p.object.history[operation.Call].Process
	if p.rows == nil {
		return process
	}
	if _, ok := p.rows[process]; !ok {
		p.rows[process] = len(p.rows)
	}
	return p.rows[process]
}

func (p *visualization) formatLabel(operation history.Operation) string {
	h := p.object.history
	label := h.FormatOperation(operation)
	if h[operation.Call].Line != 0 {
		label = "process " + strconv.Itoa(h[operation.Call].Process) + ": " + label
	}
	return label + [...]string{history.Fail: ", failed", history.Info: ", outcome unknown"}[h.Outcome(operation)]
}

func (p *visualization) formatTooltip(operation history.Operation) string {
	var detail strings.Builder
	fmt.Fprintf(&detail, "called at %v", p.object.history[operation.Call].Time)
	for _, event := range []int32{operation.Call, operation.Completion} {
		if p.file != nil && p.file.OtherFields(int(event)) != "" {
			fmt.Fprintf(&detail, "; %.*s", maxTooltipBytes, p.file.OtherFields(int(event)))
		}
	}
	return detail.String()
}

// buildAnnotations returns what else happened on the key during the most telling operation, and what the nemesis did.
func (p *visualization) buildAnnotations() []porcupine.Annotation {
	h := p.object.history
	culprit := p.ops[0]
	key := h[culprit.call].Key
	around := slices.Clone(p.relatedOperations)
	for _, operation := range slices.Backward(p.object.operations) {
		if operation.Call < culprit.ret && max(operation.Call, operation.Completion) > culprit.call && h[operation.Call].Key == key &&
			h.Outcome(operation) != history.Fail && !slices.Contains(p.rendered, operation) && !slices.Contains(p.relatedOperations, operation) {
			around = append(around, operation)
			if len(around) == maxContextOps {
				break
			}
		}
	}
	var notes []porcupine.Annotation
	for _, operation := range around {
		notes = append(notes, porcupine.Annotation{
			ClientId: p.getRow(operation), Start: int64(operation.Call), End: int64(operation.Completion),
			Description: p.formatLabel(operation), Details: p.formatTooltip(operation), TextColor: "#777", BackgroundColor: "#eee",
		})
	}
	if p.file == nil {
		return notes
	}
	// The entries of the nemesis within the span, and the last two before it, which say what was in force.
	place := func(event int32) int {
		i, _ := slices.BinarySearchFunc(p.file.Nemesis, int(event)+1, func(n history.NemesisEntry, at int) int { return cmp.Compare(n.NextEventIndex, at) })
		return i
	}
	for _, n := range p.file.Nemesis[max(place(p.from)-2, place(p.to)-maxContextOps, 0):place(p.to)] {
		notes = append(notes, porcupine.Annotation{
			Tag: "nemesis", Start: int64(n.NextEventIndex), Description: fmt.Sprintf("%.40s (line %d)", n.F, n.Line),
			Details: fmt.Sprintf("%.*s", maxTooltipBytes, n.Text), BackgroundColor: "#fdd",
		})
	}
	return notes
}
