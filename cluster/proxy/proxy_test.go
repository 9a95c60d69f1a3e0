package proxy

import (
	"net/netip"
	"testing"
	"time"

	"example.com/squall/nemesis"
)

var anyPort = netip.MustParseAddrPort("127.0.0.1:0")

// testTimeout is how long a test waits for what must happen.
const testTimeout = 30 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPermanentFaults(faults ...nemesis.Fault) (strikes []nemesis.InjectedFault) {
	for i, f := range faults {
		f.Mode = f.EffectiveMode()
		strikes = append(strikes, nemesis.InjectedFault{Index: i, Fault: f, End: nemesis.Forever})
	}
	return strikes
}

func openProxy(t *testing.T, listen func(Link) (*Proxy, error), target netip.AddrPort) *Proxy {
	p := must(listen(Link{Listen: anyPort, Target: target, From: 0, To: 1}))
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

func TestASeedDecidesEachDatagram(t *testing.T) {
	fates := func(seed uint64) (lost [200]bool) {
		n := NewNemesis(Options{Seed: seed})
		for i := range lost {
			n.SetFaults(newPermanentFaults(nemesis.Fault{Kind: nemesis.Loss, Rate: 0.5})) // which must not start the draws again
			lost[i] = n.DecideDelivery(0, 1, 1).Lost
		}
		return lost
	}
	if first, again, other := fates(1), fates(1), fates(2); first != again || first == other {
		t.Error("the fates do not follow the seed")
	}
}

func TestAProxyDoesNotForwardToItself(t *testing.T) {
	n := NewNemesis(Options{})
	for _, listen := range []func(Link) (*Proxy, error){n.ListenTCP, n.ListenUDP} {
		first := openProxy(t, listen, anyPort)
		_ = first.Close()
		if p, err := listen(Link{Listen: first.Addr(), Target: first.Addr()}); err == nil {
			_ = p.Close()
			t.Error("it does")
		}
	}
}
