package nemesis

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestAlternatingPlanHasValidFaultsOfEveryType(t *testing.T) {
	const heal = 20 * time.Second
	for _, kind := range Net(Crash, Byzantine) {
		for _, mode := range append([]Mode{""}, modesByKind[kind]...) {
			for seed := range uint64(30) {
				nodes, varieties := 1+int(seed%6), []FaultType{{kind, mode}}
				interval := time.Duration(1+seed) * time.Second
				plan := GenerateAlternatingPlan(seed, varieties, nodes, heal, interval, 1000)
				if len(plan) == 0 || !reflect.DeepEqual(plan, GenerateAlternatingPlan(seed, varieties, nodes, heal, interval, 1000)) {
					t.Fatalf("%v, seed %d: the plan is empty, or does not repeat", varieties, seed)
				}
				var free time.Duration
				for _, f := range plan {
					if err := f.Validate(new(Model), nodes, heal); err != nil || f.Kind != kind || mode != "" && f.Mode != mode || f.Start <= free || !slices.Equal(f.Nodes, plan[0].Nodes) {
						t.Fatalf("%v, seed %d: %+v: %v", varieties, seed, f, err)
					}
					free = f.Start + f.Duration
				}
			}
		}
	}
}
