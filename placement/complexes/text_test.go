package complexes

import (
	"reflect"
	"testing"
)

// FuzzText demands that a layout or a range survives being written.
func FuzzText(f *testing.F) {
	f.Add("n0, n1 2 N3 + n4 / n5")
	f.Add("1 .. 2")
	f.Fuzz(func(t *testing.T, text string) {
		if layout, err := ParseLayout(text); err == nil {
			if again, err := ParseLayout(layout.String()); err != nil || !reflect.DeepEqual(again, layout) {
				t.Errorf("%v came back as %v, %v", layout, again, err)
			}
		}
		if r, err := ParseRange(text); err == nil {
			if again, err := ParseRange(r.String()); err != nil || again != r || r.Min < 0 || r.Min > r.Max {
				t.Errorf("%v came back as %v, %v", r, again, err)
			}
		}
	})
}
