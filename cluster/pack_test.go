package cluster

import (
	"reflect"
	"testing"

	"example.com/squall/trace"
)

// Every field is set, so one that is added and not packed makes this fail.
func TestPackingKeepsEveryField(t *testing.T) {
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case v.CanInt():
			v.SetInt(-7)
		case v.CanUint():
			v.SetUint(1<<v.Type().Bits() - 1)
		case v.Kind() == reflect.String:
			v.SetString("text")
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		}
	}
	var step Step
	var event trace.Event
	fill(reflect.ValueOf(&step).Elem())
	fill(reflect.ValueOf(&event).Elem())
	want := Record{Steps: []Step{step}, Trace: trace.Trace{event, {Kind: trace.Internal, Vars: []trace.Var{{Name: "x", Value: true}}}}}
	var p Packed
	var got Record
	p.Pack(want.Steps, want.Trace)
	if err := p.Unpack(&got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
