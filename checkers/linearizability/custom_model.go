package linearizability

import (
	"cmp"
	"slices"

	"github.com/anishathalye/porcupine"

	"example.com/squall/history"
)

// Convert turns an operation into the input and output that a Porcupine model
// expects. The completion's type is OK or, if the outcome is unknown, Info; the
// model must then accept whatever could have happened. An error is reported at
// the line of the call.
type Convert func(call, completion history.Event) (input, output any, err error)

// FromPorcupine returns a model that Porcupine's search decides, within the
// budget. The history is split by key, and then by the model's Partition.
func FromPorcupine(model porcupine.Model, convert Convert) Model {
	return Model{name: "porcupine", initial: history.Null, decide: decideByPorcupine, custom: &customSpec{model, convert}}
}

type customSpec struct {
	model   porcupine.Model
	convert Convert
}

func (f *customSpec) convertOperation(h history.History, operation history.Operation) (input, output any, err error) {
	call := h[operation.Call]
	completion := history.Event{Process: call.Process, Type: history.Info, F: call.F, Key: call.Key}
	if operation.Completion >= 0 {
		completion = h[operation.Completion]
	}
	return f.convert(call, completion)
}

func (f *customSpec) validateOperation(h history.History, operation history.Operation) error {
	if h.Outcome(operation) == history.Fail {
		return nil
	}
	if _, _, err := f.convertOperation(h, operation); err != nil {
		return h.Errorf(operation.Call, "%w", err)
	}
	return nil
}

// partitionOps applies a user's own split, so that parts are searched one at a time.
func (o *object) partitionOps() [][]op {
	if o.model.custom == nil || o.model.custom.model.Partition == nil {
		return [][]op{o.ops}
	}
	model, operations := o.toPorcupine(o.ops)
	byCall := map[int64]op{}
	for _, p := range o.ops {
		byCall[int64(p.call)] = p
	}
	var parts [][]op
	for _, part := range model.Partition(operations) {
		var ops []op
		for _, operation := range part {
			ops = append(ops, byCall[operation.Call])
		}
		slices.SortFunc(ops, func(a, b op) int { return cmp.Compare(a.call, b.call) })
		if len(ops) > 0 {
			parts = append(parts, ops)
		}
	}
	return parts
}
