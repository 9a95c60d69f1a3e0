package daemon

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

type packet struct {
	from, to netip.AddrPort
	text     string
}

// A testHost is a daemon on a network in memory, with a service of type 1.
type testHost struct {
	*Daemon
	address netip.AddrPort
	air     *[]packet
	told    []string
}

func makeAddress(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.IPv4Unspecified(), uint16(port))
}

func (s *testHost) Send(to netip.AddrPort, text string) {
	*s.air = append(*s.air, packet{s.address, to, text})
}
func (s *testHost) Broadcast(text string) { s.Send(makeAddress(1-int(s.address.Port())), text) }
func (s *testHost) WriteToService(_ Service, lines string) {
	s.told = slices.AppendSeq(s.told, strings.Lines(lines))
}

func newTestHost(t testing.TB, port int, air *[]packet) *testHost {
	s := &testHost{address: makeAddress(port), air: air}
	s.Daemon = Start(s, Config{Name: "s", Datagram: 16, Fragment: 5, Nonce: rand.Int64N(1 << 62)})
	if err := s.Register(1); err != nil {
		t.Fatal(err)
	}
	if err := s.Receive(makeAddress(1-port), "=2 peer\n"); err != nil {
		t.Fatal(err)
	}
	*air, s.told = nil, nil
	return s
}

func TestLongMessagesArriveIntactOnceAndInOrder(t *testing.T) {
	for seed := range uint64(200) {
		random, air := rand.New(rand.NewPCG(seed, 0)), new([]packet)
		stations := []*testHost{newTestHost(t, 0, air), newTestHost(t, 1, air)}
		var want []string
		for range 4 {
			line := "!1 " + strings.Repeat(fmt.Sprint(" ", random.IntN(3), " "), 5+random.IntN(100)) + "\n"
			want = append(want, line)
			if stations[0].HandleRequest(1, line) != nil {
				t.Fatal("refused")
			}
		}
		for steps := 0; stations[0].outgoingBytes > 0 && steps < 1e5; steps++ {
			if len(*air) == 0 || random.IntN(50) == 0 {
				stations[0].Tick()
				continue
			}
			i := random.IntN(len(*air))
			p := (*air)[i]
			if random.IntN(5) > 0 { // else it comes again
				*air = slices.Delete(*air, i, i+1)
			}
			if random.IntN(3) > 0 && stations[p.to.Port()].Receive(p.from, p.text) != nil {
				t.Fatalf("seed %d: %q was refused", seed, p.text)
			}
		}
		if got := stations[1].told; !slices.Equal(got, want) || stations[0].outgoingBytes != 0 || stations[1].incomingBytes != 0 {
			t.Fatalf("seed %d: got %q, want %q", seed, got, want)
		}
	}
}

func TestBufferedBytesAreBoundedAndFreed(t *testing.T) {
	s := newTestHost(t, 0, new([]packet))
	if s.Receive(makeAddress(1), "#1 0 2 !1 \n") != nil || s.HandleRequest(1, ". a message that is long\n") != nil || s.outgoingBytes == 0 || s.incomingBytes == 0 {
		t.Fatal("nothing is held")
	}
	for range MaxMissedHeartbeats + 1 {
		s.SendHeartbeat()
	}
	if s.outgoingBytes != 0 || s.incomingBytes != 0 || !slices.Equal(s.told, []string{"-1\n"}) {
		t.Errorf("%+v is still held, and the service was told %q", s.transfers, s.told)
	}
	for port := range MaxHosts + 1 {
		if err := s.Receive(makeAddress(port), "(x\n"); (err != nil) != (port == MaxHosts) {
			t.Fatalf("host %d: %v", port, err)
		}
	}
}

var samples = []string{
	"(a b\n", "=4 x\n", "=4\n", ")\n", "+2\n", "-30\n", "!1  x\n", ".1 \n", ". 7\n", "?\n", "#1 0 2 !1 \n#1 1 2 x\n", "^1 0\n", "+31\n", "+-1\n", "!\n", "+1 name\n",
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, link := range []Link{Network, Down, Up} {
			line, err := link.Parse(text)
			if err != nil {
				continue
			}
			again := link.Format(line.Verb, line.Text, line.Numbers[:len(link[line.Verb].maxNumbers)]...)
			if same, err := link.Parse(again); err != nil || same != line || len(again) > len(text)+1 {
				t.Errorf("%q is written back as %q: %v", text, again, err)
			}
		}
	})
}

// Whatever a daemon is sent, all that it says is well formed.
func FuzzDaemon(f *testing.F) {
	f.Add(strings.Join(samples, ""))
	for _, sample := range samples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		air := new([]packet)
		s := newTestHost(t, 0, air)
		for line := range strings.Lines(text) {
			_, _ = s.Receive(makeAddress(1), line), s.HandleRequest(1, line)
			s.Tick()
		}
		for _, p := range *air {
			if _, err := Network.Parse(p.text); err != nil {
				t.Errorf("it sent %q: %v", p.text, err)
			}
		}
		for _, line := range s.told {
			if _, err := Down.Parse(line); err != nil {
				t.Errorf("it told %q: %v", line, err)
			}
		}
		s.removeHost(s.findHost(func(*Host) bool { return true }))
		if s.outgoingBytes != 0 || s.incomingBytes != 0 {
			t.Errorf("%+v is still held", s.transfers)
		}
	})
}
