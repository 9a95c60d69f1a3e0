package history_test

import (
	"bytes"
	"testing"

	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

func BenchmarkReadJSONL(b *testing.B) {
	var text bytes.Buffer
	if err := (synthetic.HistoryOptions{Model: "cas-register", Clients: 100, Operations: 200_000}).GenerateHistory(1).WriteJSONL(&text); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := history.Read(bytes.NewReader(text.Bytes()), history.JSONL); err != nil {
			b.Fatal(err)
		}
	}
}
