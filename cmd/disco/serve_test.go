//go:build linux

package main

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A rawHost stands in for a daemon that knows only the documented messages.
type rawHost struct {
	socket           *net.UDPConn
	direct, everyone *stream
}

func (l *lan) rawHost(host int) rawHost {
	sharing := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) })
	}}
	shared := must(sharing.ListenPacket(context.Background(), "udp4", l.everyone().String())).(*net.UDPConn)
	own := must(net.ListenUDP("udp4", net.UDPAddrFromAddrPort(l.address(host))))
	return rawHost{own, l.stream(own), l.stream(shared)}
}

func (h rawHost) send(to netip.AddrPort, datagram string) {
	must(h.socket.WriteToUDPAddrPort([]byte(datagram), to))
}

func TestTheDocumentedProtocolByteForByte(t *testing.T) {
	l := newLAN(t)
	peer, own := l.rawHost(9), l.address(2)
	daemon := l.serve(2)
	peer.everyone.expect("(h2\n")
	peer.send(own, "=36 far away\n")
	peer.send(own, "?\n")
	peer.direct.expect("=0 h2\n")

	service := l.service(2, "5")
	service.say("\n")
	service.expect("(h2\n", "+1 far away\n")
	peer.everyone.expect("+5\n")
	service.say("!1  two spaces\n. 7 up\n")
	peer.direct.expect("!5  two spaces\n")
	peer.everyone.expect(".5 7 up\n")
	for _, datagram := range []string{"!2 for another\n", "!5 \n", ".5 -1\r\n", "-5\n", "-5\n", "+5\n", "(again\n", "+5\n", ")\n"} {
		peer.send(own, datagram)
	}
	service.expect("!1 \n", ".1 -1\r\n", "-1\n", "+1 far away\n", "-1\n", "+2 again\n", "-2\n")
	peer.direct.expect("=32 h2\n")
	peer.send(own, "+5\n")
	peer.direct.expect("?\n")

	peer.send(l.everyone(), "(by broadcast\n")
	peer.everyone.expect("(by broadcast\n")
	peer.direct.expect("=32 h2\n")
	service.Close()
	peer.everyone.expect("-5\n")
	_ = daemon.Process.Signal(syscall.SIGTERM)
	peer.everyone.expect(")\n")
	if err := daemon.Wait(); err != nil || len(must(os.ReadDir(l.dir))) > 0 {
		t.Errorf("it ended with %v, or left its socket", err)
	}
}

// pair connects a service of one type on each of two daemons.
func (l *lan) pair(kind string) (a, b *stream) {
	a, b = l.service(2, kind), l.service(3, kind)
	a.expect("(h2\n", "+1 h3\n")
	b.expect("(h3\n", "+1 h2\n")
	return a, b
}

// acquainted starts two daemons that know each other as host 1, and send nothing more unasked.
func (l *lan) acquainted() (second *process) {
	watcher := l.rawHost(9)
	l.serve(2)
	watcher.everyone.expect("(h2\n")
	second = l.serve(3)
	watcher.everyone.expect("(h3\n")
	// Each answers a broadcast after what came before it, and a direct query after the direct answers.
	for _, to := range []netip.AddrPort{l.everyone(), l.address(3)} {
		watcher.send(to, "?\n")
		watcher.direct.line()
		if to == l.everyone() {
			watcher.direct.line()
		}
	}
	return second
}

func TestMisbehaviourNeverStopsTheDaemon(t *testing.T) {
	l := newLAN(t)
	daemon := l.acquainted()
	a, b := l.pair("4\n")
	deaf, _ := l.pair("6\r\n")
	works := func() {
		t.Helper()
		b.say("!1 ping\n")
		a.expect("!1 ping\n")
		a.say(". pong\n")
		b.expect(".1 pong\n")
	}

	l.service(3, "4\n").expectClosed()
	daemon.stderr.await("a service of type 4 runs here already")
	for _, first := range []string{"31\n", "-1\n", "sort\n", strings.Repeat("7", 1<<16)} {
		l.service(3, first).expectClosed()
	}
	l.service(3, "") // says nothing
	b.say("\n?\n!99 nobody\n!x\n.no space\n!1 " + strings.Repeat("x", 65<<20) + "\n")
	daemon.stderr.await("over the limit of 64 MiB")
	works()

	// This is far more than the socket of the service that does not read can hold.
	long := strings.Repeat("0123456789 ", 300_000)
	deaf.say("!1 " + long + "\n. " + long + "\n")
	a.say(". " + long + "\n")
	b.expect(".1 " + long + "\n")

	stranger, random := l.rawHost(8), rand.NewChaCha8([32]byte{})
	stranger.send(l.address(3), "(stranger\n")
	for _, datagram := range []string{"", "\n", "+31\n", "+4", "=4\n=4\n", "#1 5 2 x\n", "#2 0 1 )\n", "^1 0\n", "=99999999999999999999 x\n"} {
		stranger.send(l.address(3), datagram)
	}
	for size := range 50 {
		garbage := make([]byte, size*size)
		must(random.Read(garbage))
		stranger.send(l.address(3), string(garbage))
	}
	stranger.send(l.address(3), "?\n")
	stranger.direct.expect("=80 h3\n", "^2 0\n", "=80 h3\n")
	works()
}

func TestTheSocketIsPrivateAndNothingElseIsReplaced(t *testing.T) {
	l := newLAN(t)
	first := l.serve(2)
	if mode := must(os.Stat(l.path("2.sock"))).Mode(); mode.Perm()&0o077 != 0 {
		t.Errorf("the socket is %v", mode)
	}
	l.write("notes", "mine")
	other := l.address(3).String()
	l.refuses("2.sock is in use", "", "serve", "x", "--listen", other, "--socket", "2.sock")
	l.refuses("notes exists, and is no socket", "", "serve", "x", "--listen", other, "--socket", "notes")
	l.refuses("any user could open", "", "serve", "x", "--listen", other, "--socket", "@disco")
	l.refuses("address already in use", "", "serve", "x", "--listen", l.address(2).String())
	first.kill()
	l.serve(2)
	l.service(2, "0\n").expect("(h2\n")
}

func TestItStaysOnLoopbackUnlessTold(t *testing.T) {
	l := newLAN(t)
	for _, socket := range []string{"a", "b"} {
		line := l.start("serve", "x", "--socket", socket).stdout.line()
		if !strings.Contains(line, "listens on 127.0.0.") || !strings.Contains(line, "broadcasts to 127.255.255.255:7470") {
			t.Error(line)
		}
	}
	l.refuses("not an IPv4 address", "", "serve", "x", "--listen", "[::1]:7470")
	l.refuses("give one address of this host", "", "serve", "x", "--listen", "127.255.255.255")
	l.refuses("must be one line", "", "serve", "x\ny")
	l.refuses("did you mean", "", "serve", "x", "--lisen", "127.0.0.1")
}

func TestASilentHostIsWithdrawn(t *testing.T) {
	l := newLAN(t)
	peer := l.rawHost(9)
	l.serve(2, "--heartbeat", "10ms")
	service := l.service(2, "3\n")
	service.expect("(h2\n")
	peer.everyone.await("=8 h2\n")
	peer.send(l.address(2), "=8 brief\n")
	service.expect("+1 brief\n", "-1\n")
	peer.direct.expect(")\n")
}

func TestAServiceInPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("SQUALL_REQUIRE_PYTHON") == "" {
		t.Skip("there is no python3")
	}
	l := newLAN(t)
	l.acquainted()
	var complaints bytes.Buffer
	echo := exec.CommandContext(t.Context(), "python3", filepath.Join("..", "..", "examples", "disco", "echo.py"), l.path("3.sock"))
	echo.Stderr = &complaints
	if err := echo.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { t.Log(echo.Wait(), &complaints) })
	service := l.service(2, "7\n")
	service.expect("(h2\n", "+1 h3\n")
	service.say(". hello there\n")
	service.expect("!1 HELLO THERE\n")
}
