package baselines

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"example.com/squall/internal/child"
)

const (
	streamEchoRole = "stream-echo"
	// It is built on its own, so that it stays out of this module's requirements.
	toxiproxy = "github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0"
)

// serveStreamEcho echoes, or if it is sent an address, relays to that and does nothing else.
func serveStreamEcho() {
	parent := child.Connect[string, string](nil)
	target := <-parent.Incoming
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	parent.Send(listener.Addr().String())
	// Hidden behind plain interfaces, a connection is read and written, and not spliced.
	pass := func(from, to net.Conn) { _, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from}) }
	for {
		front, err := listener.Accept()
		back := front
		if err == nil && target != "" {
			back, err = net.Dial("tcp", target)
		}
		if err != nil {
			panic(err)
		}
		go pass(front, back)
		if back != front {
			go pass(back, front)
		}
	}
}

func startStreamEcho(b *testing.B, target string) (address string) {
	echo, err := child.Start[string, string](streamEchoRole, nil)
	if err == nil {
		b.Cleanup(func() { echo.End() })
		err = echo.Send(target)
	}
	if err == nil {
		address, err = echo.Receive()
	}
	if err != nil {
		b.Fatal(err)
	}
	return address
}

func findFreePort(b *testing.B) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func installPackage(b *testing.B, dir, pkg string) {
	command := exec.Command("go", "install", pkg)
	command.Env = append(os.Environ(), "GOBIN="+dir)
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
}

func startProcess(b *testing.B, program string, args ...string) {
	command := exec.CommandContext(b.Context(), program, args...)
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = command.Wait() })
}

func dialEcho(b *testing.B, address string) net.Conn {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			b.Cleanup(func() { _ = conn.Close() })
			return conn
		}
		if time.Now().After(deadline) {
			b.Fatal(err)
		}
	}
}

// connectAllRoutes returns connections to one echo server: direct, and through a bare relay, chaos proxy and Toxiproxy.
// Each is a process of its own, started as its users start it, with no fault.
func connectAllRoutes(b *testing.B) (direct, relayed, ours, theirs net.Conn) {
	server := startStreamEcho(b, "")
	dir := b.TempDir()
	installPackage(b, dir, "example.com/squall/cmd/chaos")
	installPackage(b, dir, toxiproxy)

	front := fmt.Sprintf("127.0.0.1:%d", findFreePort(b))
	startProcess(b, filepath.Join(dir, "chaos"), "proxy", "--tcp", front+"="+server)
	ours = dialEcho(b, front)

	front = fmt.Sprintf("127.0.0.1:%d", findFreePort(b))
	config := filepath.Join(dir, "toxiproxy.json")
	if err := os.WriteFile(config, fmt.Appendf(nil, `[{"name": "echo", "listen": %q, "upstream": %q, "enabled": true}]`, front, server), 0o600); err != nil {
		b.Fatal(err)
	}
	startProcess(b, filepath.Join(dir, "server"), "-host", "127.0.0.1", "-port", "0", "-config", config)
	return dialEcho(b, server), dialEcho(b, startStreamEcho(b, server)), ours, dialEcho(b, front)
}

// measureRoundTrip returns the mean time that an echo of that size takes.
func measureRoundTrip(b *testing.B, conn net.Conn, size int) time.Duration {
	const count = 1000
	message, start := make([]byte, size), time.Now()
	_ = conn.SetDeadline(start.Add(time.Minute))
	for range count {
		_, err := conn.Write(message)
		if err == nil {
			_, err = io.ReadFull(conn, message)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	return time.Since(start) / count
}

// What each proxy adds to a round trip on one TCP connection.
func BenchmarkProxy(b *testing.B) {
	direct, relayed, ours, theirs := connectAllRoutes(b)
	for _, size := range []int{64, 64 << 10} {
		b.Run(fmt.Sprintf("bytes=%d", size), func(b *testing.B) {
			var bare, relay, squall, peer []time.Duration
			for b.Loop() {
				bare = append(bare, measureRoundTrip(b, direct, size))
				relay = append(relay, measureRoundTrip(b, relayed, size))
				squall = append(squall, measureRoundTrip(b, ours, size))
				peer = append(peer, measureRoundTrip(b, theirs, size))
			}
			b.ReportMetric(toMicroseconds(computeMedian(bare)), "direct-us")
			b.ReportMetric(toMicroseconds(computeMedian(relay)-computeMedian(bare)), "relay-added-us")
			reportRatio(b, "squall-added-us", toMicroseconds(computeMedian(squall)-computeMedian(bare)), "toxiproxy-added-us", toMicroseconds(computeMedian(peer)-computeMedian(bare)))
		})
	}
}
