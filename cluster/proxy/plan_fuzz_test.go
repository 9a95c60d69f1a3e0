package proxy

import (
	"bytes"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"example.com/squall/nemesis"
)

// FuzzPlan demands that a mistake names its file, and that a valid plan survives being written.
func FuzzPlan(f *testing.F) {
	f.Add([]byte("plan:\n- {kind: latency, mode: bandwidth, bytes_per_second: 9000, to: [n0], start: 8s}\n- {kind: partition, mode: one-way, nodes: n1, duration: 1s}\n"))
	f.Add([]byte(`{"plan": [{"kind": "loss", "rate": 0.5}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		plan, err := ReadPlan("plan.yaml", text, 2)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "plan.yaml:") {
				t.Error(err)
			}
			return
		}
		written, _ := yaml.Marshal(map[string]nemesis.Plan{"plan": plan})
		again, err := ReadPlan("plan.yaml", written, 2)
		if rewritten, _ := yaml.Marshal(map[string]nemesis.Plan{"plan": again}); err != nil || !bytes.Equal(written, rewritten) {
			t.Errorf("wrote\n%s\nand then\n%s\n%v", written, rewritten, err)
		}
	})
}
