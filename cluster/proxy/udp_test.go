package proxy

import (
	"encoding/binary"
	"math"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

func startUDPServer(t *testing.T, handle func(server *net.UDPConn, datagram []byte, source netip.AddrPort)) netip.AddrPort {
	server := must(net.ListenUDP("udp", net.UDPAddrFromAddrPort(anyPort)))
	_ = server.SetReadBuffer(socketBuffer)
	t.Cleanup(func() { _ = server.Close() })
	go receiveDatagrams(server, func(datagram []byte, source netip.AddrPort) { handle(server, datagram, source) })
	return server.LocalAddr().(*net.UDPAddr).AddrPort()
}

func echoDatagram(server *net.UDPConn, datagram []byte, source netip.AddrPort) {
	_, _ = server.WriteToUDPAddrPort(datagram, source)
}

func dialProxy(t *testing.T, network string, p *Proxy) net.Conn {
	conn := must(net.Dial(network, p.Addr().String()))
	_ = conn.SetDeadline(time.Now().Add(testTimeout))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// collectArrivals sends the numbers below count through a fault, and returns them as the server got them.
func collectArrivals(t *testing.T, count int, fault nemesis.Fault) []int {
	var mu sync.Mutex
	var got []int
	// The clock stands still while a burst is sent, so the machine's speed does not matter.
	var now atomic.Int64
	n := NewNemesis(Options{Seed: 7})
	n.elapsed = func() time.Duration { return time.Duration(now.Load()) }
	n.SetFaults(newPermanentFaults(fault))
	p := openProxy(t, n.ListenUDP, startUDPServer(t, func(_ *net.UDPConn, datagram []byte, _ netip.AddrPort) {
		mu.Lock()
		defer mu.Unlock()
		got = append(got, int(binary.BigEndian.Uint32(datagram)))
	}))
	client := dialProxy(t, "udp", p)
	const burst = 100 // which no socket's buffer overflows with
	for sent := 0; sent < count; {
		before := p.Counts()
		for range burst {
			must(client.Write(binary.BigEndian.AppendUint32(nil, uint32(sent))))
			sent++
		}
		waitUntil(t, "the burst is in", func() bool {
			c := p.Counts()
			return c.Passed+c.Lost+c.Delayed == before.Passed+before.Lost+before.Delayed+burst
		})
		waitUntil(t, "the burst is through", func() bool {
			now.Add(int64(time.Second))
			mu.Lock()
			defer mu.Unlock()
			c := p.Counts()
			return len(got) == int(c.Passed) && len(got) == sent-int(c.Lost)+int(c.Repeated)
		})
	}
	_ = p.Close()
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(got)
}

func TestRatesAreWithinTheBinomialInterval(t *testing.T) {
	const count, rate = 10_000, 0.1
	overtaken := func(got []int) (late int) {
		highest := -1
		for _, number := range got {
			highest = max(highest, number)
			if number < highest {
				late++
			}
		}
		return late
	}
	check := func(t *testing.T, hit int) {
		if margin := 2.576 * math.Sqrt(count*rate*(1-rate)); math.Abs(float64(hit)-count*rate) > margin {
			t.Errorf("%d of %d were hit, outside the 99%% interval for %v", hit, count, rate)
		}
		t.Logf("%d of %d", hit, count)
	}
	t.Run("loss", func(t *testing.T) {
		check(t, count-len(collectArrivals(t, count, nemesis.Fault{Kind: nemesis.Loss, Rate: rate})))
	})
	t.Run("duplicate", func(t *testing.T) {
		check(t, len(collectArrivals(t, count, nemesis.Fault{Kind: nemesis.Duplicate, Rate: rate}))-count)
	})
	t.Run("reorder", func(t *testing.T) {
		check(t, overtaken(collectArrivals(t, count, nemesis.Fault{Kind: nemesis.Reorder, Rate: rate, Delay: time.Millisecond})))
	})
}

func TestConstantLatencyKeepsOrder(t *testing.T) {
	if got := collectArrivals(t, 1000, nemesis.Fault{Kind: nemesis.Latency, Delay: time.Millisecond}); !slices.IsSorted(got) {
		t.Error("datagrams were reordered")
	}
}

func TestRepliesFindTheirSourceAndAreDelayedToo(t *testing.T) {
	const latency = 5 * time.Millisecond
	// A run's clock stands still until its nodes are ready, which they must talk to become.
	n := NewNemesis(Options{Latency: nemesis.Delay{Mean: latency}, Now: func() time.Duration { return 0 }})
	p := openProxy(t, n.ListenUDP, startUDPServer(t, echoDatagram))
	start, sizes := time.Now(), []int{0, 1, 9000}
	var clients []net.Conn
	for i, size := range sizes {
		clients = append(clients, dialProxy(t, "udp", p))
		must(clients[i].Write(make([]byte, size)))
	}
	for i, size := range sizes {
		if got := must(clients[i].Read(make([]byte, maxDatagram))); got != size || time.Since(start) < 2*latency {
			t.Errorf("sent %d bytes, and got %d after %v", size, got, time.Since(start))
		}
	}
}

func TestAPartitionTellsCallersApart(t *testing.T) {
	n := NewNemesis(Options{})
	n.SetFaults(newPermanentFaults(nemesis.Fault{Kind: nemesis.Partition, Nodes: []topology.ID{0}}))
	next := topology.ID(-1)
	p := must(n.ListenUDP(Link{Listen: anyPort, Target: startUDPServer(t, echoDatagram), To: 3, Identify: func(netip.AddrPort) (topology.ID, bool) {
		next++
		return next, next != 1
	}}))
	defer p.Close()
	cutOff, stranger, near := dialProxy(t, "udp", p), dialProxy(t, "udp", p), dialProxy(t, "udp", p)
	for _, client := range []net.Conn{cutOff, stranger, near} {
		must(client.Write([]byte("x")))
	}
	must(near.Read(make([]byte, 1)))
	waitUntil(t, "one is lost, one refused and one answered", func() bool { return p.Counts() == Counts{Passed: 2, Lost: 1, Refused: 1} })
}
