package textfile

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEverySavedFormGivesTheSameText(t *testing.T) {
	for _, saved := range []string{
		"é\n\nb\n", "é\r\n\r\nb\r\n", "é\r\rb\r", "\uFEFFé\r\n\rb\n", "\uFEFFé\n\uFEFF\n\uFEFFb\n", "\xff\xfe\xe9\x00\r\x00\n\x00\n\x00b\x00\n\x00",
	} {
		if text, err := ReadAll(strings.NewReader(saved), 1<<10); err != nil || string(text) != "é\n\nb\n" {
			t.Errorf("%q gave %q, %v", saved, text, err)
		}
	}
}

func TestOnlyBOMAtLineStartIsRemoved(t *testing.T) {
	saved := strings.Repeat("a\uFEFF\uFF21\n\uFEFF\uFF21\n", 1000)
	expected := strings.ReplaceAll(saved, "\n\uFEFF", "\n")
	for _, r := range []io.Reader{strings.NewReader(saved), iotest.OneByteReader(strings.NewReader(saved))} {
		if text, err := ReadAll(r, 1<<20); err != nil || string(text) != expected {
			t.Errorf("got %.40q, %v", text, err)
		}
	}
}

func TestLimitsAreExact(t *testing.T) {
	const limit = 128 << 10
	for length, fits := range map[int]bool{limit: true, limit + 1: false} {
		line := strings.Repeat("x", length)
		if _, err := ReadAll(strings.NewReader(line), limit); (err == nil) != fits || !fits && err.Error() != "over the limit of 128 KiB" {
			t.Errorf("a text of %d bytes: %v", length, err)
		}
		lines := NewLineScanner(strings.NewReader(line+"\r\nmore"), limit)
		if lines.Scan() != fits || !fits && lines.Err().Error() != "the line is over the limit of 128 KiB" {
			t.Errorf("a line of %d bytes: %v", length, lines.Err())
		}
	}
}

// FuzzLines demands the lines of the whole text, however its bytes arrive.
func FuzzLines(f *testing.F) {
	f.Add([]byte("\uFEFFa\r\n\r\rb\n\nc\r"))
	f.Add([]byte("\xff\xfea\x00\r\x00b\x00"))
	f.Fuzz(func(t *testing.T, saved []byte) {
		text, err := ReadAll(bytes.NewReader(saved), 1<<30)
		var want, got []string
		for line := range strings.Lines(string(text)) {
			want = append(want, strings.TrimSuffix(line, "\n"))
		}
		lines := NewLineScanner(iotest.OneByteReader(bytes.NewReader(saved)), 1<<30)
		for lines.Scan() {
			got = append(got, lines.Text())
		}
		if err != nil || lines.Err() != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q, %v", got, lines.Err(), want, err)
		}
	})
}
