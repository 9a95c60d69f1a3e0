package baselines

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/udp"
	"example.com/squall/internal/child"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/trace"
)

const echoRole = "echo"

func TestMain(m *testing.M) {
	servePrograms()
	udp.Runtime{}.Serve(func(recipe []byte) (*cluster.Spec, error) {
		var e exchange
		err := json.Unmarshal(recipe, &e)
		return e.buildSpec(), err
	})
	catalogTestbed.Serve()
	if child.HasRole(echoRole) {
		serveEcho()
	}
	if child.HasRole(streamEchoRole) {
		serveStreamEcho()
	}
	os.Exit(m.Run())
}

// An exchange is one process sending another 64-byte messages, each of which is echoed.
type exchange struct {
	Count, Window int // in all, and in flight at once
	Delay         time.Duration
}

type payload [64]byte

func (p payload) MarshalBinary() ([]byte, error) { return p[:], nil }

func (p *payload) UnmarshalBinary(data []byte) error {
	copy(p[:], data)
	return nil
}

func (e exchange) buildSpec() *cluster.Spec {
	spec := newHuntSpec(2, func(env node.Env) node.Node {
		received := 0
		return testnodes.Funcs{
			OnStart: func() {
				for range e.Window * int(1-env.ID()) {
					env.Send(1, payload{})
				}
			},
			OnReceive: func(from node.ID, m node.Message) {
				received++
				if env.ID() == 1 || received+e.Window <= e.Count {
					env.Send(from, m)
				}
				if received == e.Count {
					env.Halt()
				}
			},
		}
	}, time.Second)
	spec.Codec, _ = cluster.NewCodec([]node.Message{payload{}})
	spec.EncodedScenario, _ = json.Marshal(e)
	spec.Latency, spec.UntilHalted = nemesis.Delay{Shape: nemesis.Constant, Mean: e.Delay}, true
	return spec
}

// runOnSquall returns the run, with its journal on.
func (e exchange) runOnSquall(b *testing.B) *cluster.Record {
	record, err := udp.Runtime{}.Run(context.Background(), e.buildSpec(), b.TempDir())
	if err != nil || record.ExitReason != cluster.Finished {
		b.Fatalf("%v %v", err, record.NodeFailures)
	}
	return record
}

// runOnSockets returns how long the exchange takes with a datagram for each message and nothing else.
func (e exchange) runOnSockets(b *testing.B) time.Duration {
	echo, err := child.Start[int, int](echoRole, nil)
	if err != nil {
		b.Fatal(err)
	}
	defer echo.End()
	port, _ := echo.Receive()
	conn, err := net.DialUDP("udp4", nil, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetReadBuffer(4 << 20)
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	var p payload
	start := time.Now()
	for i := 0; i < e.Count+e.Window && err == nil; i++ {
		if i >= e.Window {
			_, err = conn.Read(p[:])
		}
		if i < e.Count && err == nil {
			_, err = conn.Write(p[:])
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

func serveEcho() {
	parent := child.Connect[int, int](nil)
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		panic(err)
	}
	_ = conn.SetReadBuffer(4 << 20)
	parent.Send(conn.LocalAddr().(*net.UDPAddr).Port)
	for p := make([]byte, len(payload{})); ; {
		if n, from, err := conn.ReadFromUDPAddrPort(p); err == nil {
			_, _ = conn.WriteToUDPAddrPort(p[:n], from)
		}
	}
}

func computeMedian(durations []time.Duration) time.Duration {
	slices.Sort(durations)
	return durations[len(durations)/2]
}

func toMicroseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func BenchmarkUDPFlood(b *testing.B) {
	ours, theirs := exchange{Count: 200_000, Window: 1024}, exchange{Count: 50_000, Window: 128}
	var squall, sockets []time.Duration
	for b.Loop() {
		squall, sockets = append(squall, ours.runOnSquall(b).Elapsed), append(sockets, theirs.runOnSockets(b))
	}
	reportRatio(b, "squall-Mmsg/s", float64(2*ours.Count)/toMicroseconds(computeMedian(squall)), "datagram-each-Mmsg/s", float64(2*theirs.Count)/toMicroseconds(computeMedian(sockets)))
}

func BenchmarkUDPRoundTrip(b *testing.B) {
	e := exchange{Count: 10_000, Window: 1}
	var squall, sockets []time.Duration
	for b.Loop() {
		squall, sockets = append(squall, e.runOnSquall(b).Elapsed), append(sockets, e.runOnSockets(b))
	}
	reportRatio(b, "squall-us", toMicroseconds(computeMedian(squall))/float64(e.Count), "sockets-us", toMicroseconds(computeMedian(sockets))/float64(e.Count))
}

// The error is how much longer than 200 µs it took from the sender's step to the receiver's.
func BenchmarkInjectedDelay(b *testing.B) {
	e := exchange{Count: 500, Window: 1, Delay: 200 * time.Microsecond}
	var squall, sleep []time.Duration
	for b.Loop() {
		sent := map[trace.MessageID]time.Duration{}
		for _, event := range e.runOnSquall(b).Trace {
			switch event.Kind {
			case trace.Send:
				sent[event.Msg] = event.Time
			case trace.Recv:
				squall = append(squall, event.Time-sent[event.Msg]-e.Delay)
			}
		}
		for range e.Count {
			start := time.Now()
			time.Sleep(e.Delay)
			sleep = append(sleep, time.Since(start)-e.Delay)
		}
	}
	reportRatio(b, "squall-error-us", toMicroseconds(computeMedian(squall)), "sleep-error-us", toMicroseconds(computeMedian(sleep)))
}
