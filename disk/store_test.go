package disk

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// A real file is the oracle for reads, and a copy of it at each sync for what a crash leaves.
func TestAgainstARealFile(t *testing.T) {
	oracle, err := os.Create(filepath.Join(t.TempDir(), "file"))
	if err != nil {
		t.Fatal(err)
	}
	defer oracle.Close()
	content := func(r io.ReaderAt) []byte {
		data, _ := io.ReadAll(io.NewSectionReader(r, 0, 1<<20))
		return data
	}
	random, image := rand.New(rand.NewPCG(1, 2)), new(Image)
	file, synced := image.Open("f"), []byte{}
	for step := range 3000 {
		offset, data := random.Int64N(40), bytes.Repeat([]byte{byte(step)}, 1+random.IntN(9))
		switch random.IntN(6) {
		case 0:
			_, _ = file.Truncate(offset), oracle.Truncate(offset)
		case 1:
			file.Settle(len(file.Unsynced()), false)
			synced = content(oracle)
		case 2: // a crash
			image.Restart(nil)
			file = image.Open("f")
			_ = oracle.Truncate(0)
			_, _ = oracle.WriteAt(synced, 0)
		default:
			_, _ = file.WriteAt(data, offset)
			_, _ = oracle.WriteAt(data, offset)
		}
		if got, want := content(file), content(oracle); !bytes.Equal(got, want) {
			t.Fatalf("step %d: holds %v, want %v", step, got, want)
		}
	}
}

func TestPowerLossTearsAndReordersOnlyWhatWasNotSynced(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(2000) {
		var image, mirror Image
		image.Journal = mirror.Apply
		file := image.Open("f")
		_, _ = file.WriteAt([]byte("ss"), 0)
		file.Settle(1, false)
		_, _ = file.WriteAt([]byte("aa"), 2)
		_, _ = file.WriteAt([]byte("bb"), 3)
		image.Restart(rand.New(rand.NewPCG(seed, 0)))
		if got := string(image.Durable["f"]); got[:2] != "ss" || got != string(mirror.Durable["f"]) || image.IsDirty() {
			t.Fatalf("seed %d leaves %q, and %q in the journal's copy", seed, got, mirror.Durable["f"])
		}
		seen[string(image.Durable["f"][2:])] = true
	}
	// Nothing, everything, a torn write, the later without the earlier, and the earlier on top.
	for _, want := range []string{"", "abb", "a", "\x00a", "\x00bb", "aab"} {
		if !seen[want] {
			t.Errorf("%q never happened", want)
		}
	}
}

func TestOffsetsOutsideTheLimit(t *testing.T) {
	for _, offset := range []int64{-1, MaxFileSize, 1 << 62} {
		if _, err := new(Image).Open("f").WriteAt([]byte{1}, offset); err == nil {
			t.Errorf("a write at %d was accepted", offset)
		}
	}
}
