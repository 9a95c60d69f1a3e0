package workloads

import (
	"testing"
	"time"

	"example.com/squall/history"
	"example.com/squall/node"
)

// A fakeClientEnv is the Env of a client of four nodes, in which only the test fires timers.
type fakeClientEnv struct {
	node.Env
	timer func()
}

func (*fakeClientEnv) ID() node.ID                  { return -1 }
func (*fakeClientEnv) Size() int                    { return 4 }
func (*fakeClientEnv) Now() time.Duration           { return 0 }
func (*fakeClientEnv) Signature(any) node.Signature { return "signed" }
func (*fakeClientEnv) Broadcast(node.Message)       {}
func (*fakeClientEnv) StopTimer(string)             {}

func (l *fakeClientEnv) SetTimer(_ string, _ time.Duration, fire func()) { l.timer = fire }

func TestClientAcceptsOnlyFPlusOneMatchingReplies(t *testing.T) {
	service, env := KV(), &fakeClientEnv{}
	service.Traitors = func(int) int { return 1 }
	var h history.History
	ops := []Operation{{F: Read}, {F: Read}, {F: Read}}
	client := service.Workload().Clients.New(env, ops, Load{Clients: 1, Heal: time.Second, Timeout: time.Second}, func(e history.Event) { h = append(h, e) })
	client.Start()
	env.timer()

	lie := Reply{Seq: 1, Value: 666}
	for _, m := range []node.Message{Request{}, lie, lie} {
		client.Receive(0, m)
	}
	client.Receive(1, Reply{Seq: 1, Value: 7})
	client.Receive(2, Reply{Seq: 2, Value: 7})
	if len(h) != 1 {
		t.Fatalf("it believed one node: %v", h)
	}
	client.Receive(3, Reply{Seq: 1, Value: 7})
	if len(h) != 2 || h[1].Type != history.OK || h[1].Value != history.Int(7) {
		t.Fatalf("it did not believe two: %v", h)
	}
	env.timer()
	client.Receive(0, Reply{Seq: 2, Value: 7})
	if len(h) != 3 {
		t.Errorf("it counted the replies to an earlier request: %v", h)
	}
}
