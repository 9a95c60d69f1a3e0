package wire

import "testing"

// FuzzBinary demands that whatever is read survives being written.
func FuzzBinary(f *testing.F) {
	data, _ := Message{Src: "n0", Dest: "c1", Type: "echo", Body: `{"type":"echo"}`}.MarshalBinary()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var read, again Message
		if read.UnmarshalBinary(data) != nil {
			return
		}
		written, _ := read.MarshalBinary()
		if err := again.UnmarshalBinary(written); err != nil || again != read {
			t.Errorf("%+v came back as %+v, %v", read, again, err)
		}
	})
}
