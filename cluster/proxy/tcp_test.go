package proxy

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

func startTCPServer(t *testing.T, handle func(*net.TCPConn)) netip.AddrPort {
	listener := must(net.ListenTCP("tcp", net.TCPAddrFromAddrPort(anyPort)))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).AddrPort()
}

func echoStream(conn *net.TCPConn) { _, _ = io.Copy(conn, conn) }

var partition = newPermanentFaults(nemesis.Fault{Kind: nemesis.Partition, Nodes: []topology.ID{0}})

func TestStreamStaysIntactUnderEveryFault(t *testing.T) {
	var effects [4]atomic.Bool
	n := NewNemesis(Options{Seed: 3, TookEffect: func(index int) { effects[index].Store(true) }})
	n.SetFaults(newPermanentFaults(
		nemesis.Fault{Kind: nemesis.Duplicate},
		nemesis.Fault{Kind: nemesis.Loss, Rate: 0.005},
		nemesis.Fault{Kind: nemesis.Reorder, Rate: 0.1, Delay: 2 * time.Millisecond},
		nemesis.Fault{Kind: nemesis.Latency, Rate: 0.1, Mode: nemesis.Exponential, Delay: time.Millisecond}))
	client := dialProxy(t, "tcp", openProxy(t, n.ListenTCP, startTCPServer(t, echoStream))).(*net.TCPConn)
	sent := make([]byte, 2*maxDelayedBytes)
	must(rand.Read(sent))
	go func() {
		_, _ = client.Write(sent)
		_ = client.CloseWrite()
	}()
	if got := must(io.ReadAll(client)); !bytes.Equal(got, sent) {
		t.Errorf("%d bytes came back changed, as %d", len(sent), len(got))
	}
	for i := range effects {
		if got, want := effects[i].Load(), i > 0; got != want {
			t.Errorf("fault %d took effect: %v", i, got)
		}
	}
}

func TestAPartitionHoldsConnectionsBytesAndEnds(t *testing.T) {
	var seen atomic.Int64
	n := NewNemesis(Options{})
	p := openProxy(t, n.ListenTCP, startTCPServer(t, func(conn *net.TCPConn) {
		seen.Add(1)
		must(io.ReadFull(conn, make([]byte, 1)))
		seen.Add(1)
		must(io.ReadAll(conn))
		seen.Add(1)
	}))
	var client net.Conn
	for i, step := range []func(){
		func() { client = dialProxy(t, "tcp", p) },
		func() { must(client.Write([]byte("x"))) },
		func() { _ = client.Close() },
	} {
		n.SetFaults(partition)
		lost := p.Counts().Lost
		step()
		waitUntil(t, "it is tried again", func() bool { return p.Counts().Lost >= lost+2 })
		if seen.Load() != int64(i) {
			t.Fatalf("step %d crossed the partition", i)
		}
		n.SetFaults(nil)
		waitUntil(t, "it arrives after healing", func() bool { return seen.Load() == int64(i+1) })
	}
}

func TestCallerThatClosesDuringPartitionNeverReachesServer(t *testing.T) {
	heard := make(chan string, 2)
	n := NewNemesis(Options{})
	p := openProxy(t, n.ListenTCP, startTCPServer(t, func(conn *net.TCPConn) { heard <- string(must(io.ReadAll(conn))) }))
	n.SetFaults(partition)
	quitter, waiter := dialProxy(t, "tcp", p), dialProxy(t, "tcp", p)
	must(quitter.Write([]byte("gave up")))
	must(waiter.Write([]byte("waited, ")))
	_ = quitter.Close()
	waitUntil(t, "one is refused, and the other held", func() bool { return p.Counts().Refused == 1 && p.Counts().Lost > 3 })
	n.SetFaults(nil)
	waitUntil(t, "the early bytes pass", func() bool { return p.Counts().Passed > 0 })
	must(waiter.Write([]byte("and went on")))
	_ = waiter.Close()
	if got := <-heard; got != "waited, and went on" || len(heard) > 0 {
		t.Errorf("the server heard %q, and %d more", got, len(heard))
	}
}

func TestLossKeepsTheBytesOfACallerThatHasLeft(t *testing.T) {
	var heard atomic.Bool
	n := NewNemesis(Options{})
	p := openProxy(t, n.ListenTCP, startTCPServer(t, func(conn *net.TCPConn) { heard.Store(string(must(io.ReadAll(conn))) == "x") }))
	n.SetFaults(newPermanentFaults(nemesis.Fault{Kind: nemesis.Loss, Rate: 1}))
	client := dialProxy(t, "tcp", p)
	must(client.Write([]byte("x")))
	_ = client.Close()
	waitUntil(t, "it is tried again", func() bool { return p.Counts().Lost > 1 })
	n.SetFaults(nil)
	waitUntil(t, "it arrives", heard.Load)
}

func TestBrokenStreamDoesNotLookComplete(t *testing.T) {
	n := NewNemesis(Options{Latency: nemesis.Delay{Mean: time.Millisecond}})
	gone := openProxy(t, n.ListenTCP, anyPort)
	_ = gone.Close()
	for name, target := range map[string]netip.AddrPort{
		"no server": gone.Addr(),
		"a reset": startTCPServer(t, func(conn *net.TCPConn) {
			must(conn.Read(make([]byte, 1)))
			resetConnections(conn)
		}),
	} {
		client, err := net.Dial("tcp", openProxy(t, n.ListenTCP, target).Addr().String())
		if err == nil {
			defer client.Close()
			_ = client.SetDeadline(time.Now().Add(testTimeout))
			_, err = client.Write([]byte("x"))
		}
		if err == nil {
			_, err = io.ReadAll(client)
		}
		if err == nil || os.IsTimeout(err) {
			t.Errorf("%s: the caller saw %v", name, err)
		}
	}
}

func TestCloseEndsPendingConnections(t *testing.T) {
	n := NewNemesis(Options{Latency: nemesis.Delay{Mean: time.Hour}})
	p := openProxy(t, n.ListenTCP, startTCPServer(t, echoStream))
	client := dialProxy(t, "tcp", p)
	must(client.Write([]byte("x")))
	waitUntil(t, "it is delayed", func() bool { return p.Counts().Delayed == 1 })
	n.SetFaults(partition)
	dialProxy(t, "tcp", p)
	waitUntil(t, "it is lost", func() bool { return p.Counts().Lost > 0 })
	_ = p.Close()
	if _, err := client.Read(make([]byte, 1)); err == nil || errors.Is(err, io.EOF) || os.IsTimeout(err) {
		t.Errorf("the caller saw %v", err)
	}
}
