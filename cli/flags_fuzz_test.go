package cli

import (
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"example.com/squall/nemesis"
)

func FuzzThreshold(f *testing.F) {
	for _, seed := range []string{"5%", " 10 ", "0.05", "0.5 %", "NaN", "-1%", "1e400", "%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		threshold, err := parseThreshold(text)
		if err != nil {
			return
		}
		marked, err := parseThreshold(strings.TrimSuffix(strings.TrimSpace(text), "%") + "%")
		if err != nil || marked != threshold || !(threshold >= 0 && threshold <= 1e4) {
			t.Errorf("%q gives %v, and with a percent sign %v, %v", text, threshold, marked, err)
		}
	})
}

func FuzzShare(f *testing.F) {
	for _, seed := range []string{"0.1", "10%", "10 %", "0", "100%", "2", "NaN", "0,1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		flags := proxyFlags{constantFaults: map[nemesis.Kind]nemesis.Fault{}}
		err := flags.newProbabilityParser(nemesis.Fault{Kind: nemesis.Loss})(text)
		if fault, on := flags.constantFaults[nemesis.Loss]; on && (err != nil || !(fault.Rate > 0 && fault.Rate <= 1)) {
			t.Errorf("%q gives a loss of %v, and %v", text, fault.Rate, err)
		}
	})
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"9000", ":9000", " 0 ", "127.0.0.2:65536", "[::1]:80", "::1", "::80", "[::ffff:127.0.0.1]:1", "[]:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		host, port, err := splitAddress(text) // which looks up no name
		if err != nil {
			return
		}
		if n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(text), ":"), 10, 16); err == nil && (host != "127.0.0.1" || uint16(n) != port) {
			t.Errorf("the port %q gives %s and %d", text, host, port)
		}
		if want, err := netip.ParseAddrPort(text); host == "" || err == nil && want.Port() != port {
			t.Errorf("%q gives %q and %d", text, host, port)
		}
	})
}
