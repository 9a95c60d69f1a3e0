package cluster

import (
	"fmt"
	"reflect"
	"testing"
)

func TestLargeMessageIsTruncatedBeforeFormatting(t *testing.T) {
	type body struct{ Data []byte }
	type message struct {
		Term int
		Body body
	}
	large := message{7, body{make([]byte, 100_000)}}
	expected := fmt.Sprintf("message%+v", large)[:maxMessageTextLength] + "..."
	if actual := formatMessage("message", large); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
	truncated := truncateSlices(reflect.ValueOf(large)).Interface().(message)
	if len(truncated.Body.Data) != maxMessageTextLength || len(large.Body.Data) != 100_000 {
		t.Errorf("the copy has %d bytes, and the original %d", len(truncated.Body.Data), len(large.Body.Data))
	}
}
