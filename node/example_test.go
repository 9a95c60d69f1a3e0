package node_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

type vote struct {
	Value     int
	node.Seal // Signer and Signature
}

// A voter repeats its signed vote, since the network loses messages, and counts the votes of the others.
type voter struct {
	node.Env
	votes map[node.ID]vote
}

func (p *voter) Start() {
	p.votes = map[node.ID]vote{}
	p.vote()
}

func (p *voter) vote() {
	p.Broadcast(node.Sign(p.Env, vote{Value: 7}))
	p.SetTimer("again", 100*time.Millisecond, p.vote)
}

func (p *voter) Receive(_ node.ID, m node.Message) {
	if v, ok := m.(vote); ok && node.Verify(p.Env, v) && !v.Signer.IsClient() {
		p.votes[v.Signer] = v
		p.Expose("votes", len(p.votes))
	}
}

// The program calls testbed.Serve before all else.
var testbed = &harness.Testbed{Algorithms: []harness.Algorithm{{
	Name:      "votes",
	Node:      func(env node.Env) node.Node { return &voter{Env: env} },
	Messages:  []node.Message{vote{}},
	Tolerates: nemesis.Model{Kinds: []nemesis.Kind{nemesis.Loss}},
	Workload: workloads.Workload{Name: "votes", Duration: time.Second, Checks: []workloads.Check{
		workloads.Sometimes("n0-has-all", func(s workloads.State) bool { return int(s[0].Int("votes")) == len(s)-1 }),
	}},
}}}

func Example() {
	dir, err := os.MkdirTemp("", "squall")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	halfAreLost := nemesis.Plan{{Kind: nemesis.Loss, Rate: 0.5}}
	result, err := testbed.Run(context.Background(), harness.Scenario{Impl: "votes", On: harness.Sim, Plan: halfAreLost}, dir)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Checks[0].Name, result.Verdict)
	// Output: n0-has-all pass
}
