package link_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

type number int

// A counter sends the numbers 1 to 20 to its peer, and expects them in that order.
type counter struct {
	node.Env
	last number
}

func (c *counter) Start() {
	for n := range number(20) {
		c.Broadcast(n + 1)
	}
}

func (c *counter) Receive(_ node.ID, m node.Message) {
	if n, ok := m.(number); ok {
		c.Expose("skipped", n != c.last+1)
		c.last = n
	}
}

func counting(name string, layers []node.Layer) harness.Algorithm {
	inOrder := workloads.Always("in-order", func(s workloads.State) error {
		if s[0].Bool("skipped") || s[1].Bool("skipped") {
			return errors.New("a number came out of turn")
		}
		return nil
	})
	return harness.Algorithm{
		Name: name, Layers: layers, Messages: []node.Message{number(0)},
		Node:      func(env node.Env) node.Node { return &counter{Env: env} },
		Tolerates: nemesis.Model{Kinds: nemesis.Net()},
		Workload:  workloads.Workload{Name: "counting", Duration: time.Second, Checks: []workloads.Check{inOrder}},
	}
}

// The program calls testbed.Serve before all else.
var testbed = &harness.Testbed{Algorithms: []harness.Algorithm{counting("bare", nil), counting("fifo", link.FIFO())}}

// The same node on a network that loses half of all messages, without a layer and with one.
func Example() {
	dir, err := os.MkdirTemp("", "squall")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	for _, impl := range []string{"bare", "fifo"} {
		s := harness.Scenario{Impl: impl, On: harness.Sim, Nodes: 2, Plan: nemesis.Plan{{Kind: nemesis.Loss, Rate: 0.5}}}
		result, err := testbed.Run(context.Background(), s, filepath.Join(dir, impl))
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(impl, result.Verdict)
	}
	// Output:
	// bare fail
	// fifo pass
}
