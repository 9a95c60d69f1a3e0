//go:build linux && !portable

package program_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"example.com/squall/cluster/program"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/workloads"
)

// helperPrograms are the unmodified programs of these tests: the test binary, with one of these words as its first argument.
var helperPrograms = map[string]func(args []string){"store": serveStore, "client": relayCalls}

// serveStore keeps the data at the primary, in files, and has the other nodes pass each call on.
// In the mode "stale" those answer reads from a cache when the primary is silent, and in "forgetful" every tenth add is dropped.
func serveStore(args []string) {
	listen, name, primary, mode := args[0], args[1], args[2], args[3]
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("serving as", name)
	var mutex sync.Mutex
	var cache sync.Map
	perform := func(op program.Op) (program.Answer, error) {
		if name == "n0" {
			mutex.Lock()
			defer mutex.Unlock()
			return applyOperation(op, mode)
		}
		answer, err := sendOperation(primary, op, 500*time.Millisecond)
		if cached, ok := cache.Load(op.Key); op.F == "read" && err != nil && ok && mode == "stale" {
			return cached.(program.Answer), nil
		} else if op.F == "read" && err == nil {
			cache.Store(op.Key, answer)
		}
		return answer, err
	}
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go func(conn net.Conn) {
			defer conn.Close()
			var op program.Op
			if json.NewDecoder(conn).Decode(&op) != nil {
				return
			}
			if answer, err := perform(op); err == nil {
				_ = json.NewEncoder(conn).Encode(answer)
			}
		}(conn)
	}
}

func applyOperation(op program.Op, mode string) (held program.Answer, err error) {
	file := strconv.Itoa(op.Key)
	data, _ := os.ReadFile(file)
	_ = json.Unmarshal(data, &held) // no file is no value
	switch {
	case op.F == "read", op.F == "add" && mode == "forgetful" && op.Value%10 == 1:
		return held, nil
	case op.F == "cas" && held.Value != op.From:
		return program.Answer{Value: held.Value, Mismatch: true}, nil
	case op.F == "add":
		held.Values = append(held.Values, op.Value)
	default:
		held.Value = op.Value
	}
	data, _ = json.Marshal(held)
	return program.Answer{}, errors.Join(os.WriteFile("new", data, 0o666), os.Rename("new", file))
}

func sendOperation(address string, op program.Op, limit time.Duration) (answer program.Answer, err error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return answer, fmt.Errorf("%w: %w", program.ErrRefused, err)
	}
	defer conn.Close()
	err = errors.Join(conn.SetDeadline(time.Now().Add(limit)), json.NewEncoder(conn).Encode(op), json.NewDecoder(conn).Decode(&answer))
	return answer, err
}

// relayCalls is the store's client as an executable.
func relayCalls(args []string) {
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var op program.Op
		_ = json.Unmarshal(lines.Bytes(), &op)
		switch answer, err := sendOperation(args[0], op, time.Minute); {
		case errors.Is(err, program.ErrRefused):
			fmt.Println(`{"type": "fail"}`)
		case err != nil:
			fmt.Println(`{"type": "info"}`)
		default:
			fmt.Printf(`{"type": "ok", "value": %d, "mismatch": %v}`+"\r\n", answer.Value, answer.Mismatch)
		}
	}
}

type clientFunc func(context.Context, program.Op) (program.Answer, error)

func (f clientFunc) Do(ctx context.Context, op program.Op) (program.Answer, error) { return f(ctx, op) }
func (clientFunc) Close() error                                                    { return nil }

func newAlgorithmWithClient(name string, do func(context.Context, program.Member, program.Op) (program.Answer, error)) harness.Algorithm {
	return harness.Algorithm{Name: name, Code: program.Go{Connect: func(_ context.Context, m program.Member) (program.Client, error) {
		return clientFunc(func(ctx context.Context, op program.Op) (program.Answer, error) { return do(ctx, m, op) }), nil
	}}}
}

// runHeartbeatNode takes those it has heard from lately for the members. With a grudge it never takes one back.
func runHeartbeatNode(n *program.Node) error {
	if n.Options["panic"] == n.Name {
		panic("as asked")
	}
	n.Expose("leader", n.Index == 1)
	var heard sync.Map
	go func() {
		for buffer := make([]byte, 64); ; {
			size, from, _ := n.Conn.ReadFrom(buffer)
			if from.String() != string(buffer[:size]) {
				log.Fatalf("%q came from %v", buffer[:size], from)
			}
			if last, known := heard.Load(from.String()); n.Options["grudge"] == "" || !known || time.Since(last.(time.Time)) < time.Second/2 {
				heard.Store(from.String(), time.Now())
			}
		}
	}()
	for range time.Tick(20 * time.Millisecond) {
		view := []string{n.Addr.String()}
		for _, peer := range n.Peers() {
			address := net.UDPAddrFromAddrPort(peer.Address["peer"])
			_, _ = n.Conn.WriteTo([]byte(n.Conn.LocalAddr().String()), address)
			if last, known := heard.Load(address.String()); known && time.Since(last.(time.Time)) < time.Second/2 {
				view = append(view, address.String())
			}
		}
		program.ExposeView(n, view)
	}
	return nil
}

var fixtures = []harness.Algorithm{
	newAlgorithmWithClient("store", func(_ context.Context, m program.Member, op program.Op) (program.Answer, error) {
		return sendOperation(m.Address["peer"].String(), op, time.Minute) // past its timeout
	}),
	newAlgorithmWithClient("refuses-late", func(ctx context.Context, _ program.Member, _ program.Op) (program.Answer, error) {
		<-ctx.Done()
		return program.Answer{}, program.ErrRefused
	}),
	newAlgorithmWithClient("panics", func(context.Context, program.Member, program.Op) (program.Answer, error) { panic("as asked") }),
	{
		Name: "heartbeat", Code: program.Go{Main: runHeartbeatNode}, Workload: workloads.Views(),
		Options: []harness.Option{{Name: "grudge"}, {Name: "panic"}}, Tolerates: nemesis.Model{Roles: []string{"leader"}},
	},
}
