//go:build unix

package stdio

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.com/squall/node/wire"
)

// Lone lines are written at once and bursts by another goroutine; cat hands back what comes of that.
func TestLinesArriveIntactAndInOrder(t *testing.T) {
	program := &Program{Path: "cat", Names: wire.Numbered(1)}
	worker, err := program.startProcess(0, t.TempDir(), "n0")
	if err != nil {
		t.Fatal(err)
	}
	defer worker.kill()
	random := rand.New(rand.NewPCG(1, 2))
	bodies := []string{string(worker.getHandshakeRequest().encodeBody(1))}
	for i := range 3 * maxPendingLines {
		size := 1 << random.IntN(10)
		if i%200 == 0 {
			size = 200_000 // more than a pipe holds
		}
		bodies = append(bodies, fmt.Sprintf(`{"n":%d,"load":%q}`, i, strings.Repeat("x", size)))
		if wrong := worker.writeInput(inputEnvelope{Src: "c0", Body: []byte(bodies[i+1])}); wrong != nil {
			t.Fatal(wrong.text)
		}
		if random.IntN(20) == 0 {
			time.Sleep(2 * burstGap)
		}
	}
	for i, body := range bodies {
		if o, _ := worker.waitForOutput(worker.newTimeout(time.Minute)); o.body != body {
			t.Fatalf("line %d is %q: %v", i, formatExcerpt(o.body), o.protocolErr)
		}
	}
}
