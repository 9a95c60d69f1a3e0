package suggest

import (
	"strings"
	"testing"
)

func TestNewUnknownNameError(t *testing.T) {
	for name, want := range map[string]string{
		"smi": `did you mean "sim"?`, "ｓｉｍ": "use one of: udp, sim", strings.Repeat("x", 1<<20): `xxx..."; use one of: udp, sim`,
	} {
		if got := NewUnknownNameError("runtime", name, []string{"udp", "sim"}).Error(); !strings.HasSuffix(got, want) || len(got) > 300 {
			t.Errorf("%.10q: got %.400s, want %s", name, got, want)
		}
	}
}

func TestIsTypo(t *testing.T) {
	for typed, want := range map[string]bool{
		"laye": true, "layers": true, "lyaer": true, "layor": true, "layer": false, "player": false, "level": false, "": false,
	} {
		if IsTypo(typed, "layer") != want {
			t.Errorf("%q: want %v", typed, want)
		}
	}
}
