package host

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func readNumbersFromText(t *testing.T, text string) ([]int64, error) {
	path := filepath.Join(t.TempDir(), "in")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadNumbers(path)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"3\n-1\n", "3\n-1", "\ufeff3\r\n-1\r\n", "3\r-1\r", "\n +3\t\n\n-01 \n\n", "\"3\",\n\"\"\n-1;\n", "\xff\xfe3\x00\n\x00-\x001\x00",
	} {
		if got, err := readNumbersFromText(t, text); err != nil || !slices.Equal(got, []int64{3, -1}) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"1\r\n\r\n1,500\r\n":                  `in:3: "1,500" is not an integer`,
		"1 2\n":                               `in:1: "1 2" is not an integer`,
		"1\n9223372036854775808":              "in:2: \"9223372036854775808\" does not fit",
		"1\n" + strings.Repeat("1 ", 100_000): "in:2: the line is over the limit of 64 KiB",
	} {
		if _, err := readNumbersFromText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %v, want %s", text, err, want)
		}
	}
}

func TestAServiceThatStopsReadingIsClosed(t *testing.T) {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	out, line := newOutbox(ours), strings.Repeat("x", 1<<20-lineOverhead)
	taken := 0
	for ; taken < 1000 && out.enqueue(line) == nil; taken++ {
	}
	if _, err := ours.Write(nil); taken != maxBacklog>>20 || err == nil {
		t.Errorf("it took %d MiB, and a write then gave %v", taken, err)
	}
}

// The check is called by itself, so that no socket is opened even if it is wrong.
func TestAddressesBeyondLoopbackMustBothBeGiven(t *testing.T) {
	for _, pair := range [][2]string{{"", "192.0.2.255"}, {"127.0.0.1", "192.0.2.255"}, {"192.0.2.1", ""}, {"192.0.2.1", "127.255.255.255"}, {"0.0.0.0", "192.0.2.255"}} {
		own, _ := netip.ParseAddr(pair[0])
		all, _ := netip.ParseAddr(pair[1])
		if _, err := resolveBroadcastAddress(own, all); err == nil {
			t.Errorf("%q was accepted", pair)
		}
	}
}

// FuzzNumbers demands that whatever is read survives being written.
func FuzzNumbers(f *testing.F) {
	f.Add("\ufeff+3\r\n\r\n\"-01\";\r9223372036854775807")
	f.Fuzz(func(t *testing.T, text string) {
		numbers, err := readNumbersFromText(t, text)
		if err != nil {
			return
		}
		var written strings.Builder
		if err := WriteNumbers(&written, slices.Values(numbers)); err != nil {
			t.Fatal(err)
		}
		if again, err := readNumbersFromText(t, written.String()); err != nil || !slices.Equal(again, numbers) {
			t.Errorf("%v came back as %v, %v", numbers, again, err)
		}
	})
}
