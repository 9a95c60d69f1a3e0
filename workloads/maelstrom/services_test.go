package maelstrom

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/topology"
)

func (s *fakeClientEnv) callService(from node.ID, service, format string, args ...any) string {
	s.deliver(from, service, "{"+fmt.Sprintf(format, args...)+"}")
	return s.sent[len(s.sent)-1].Body
}

// readNumber reads the key k, where a missing one counts as 0.
func (s *fakeClientEnv) readNumber(from node.ID, service string) int {
	var fields history.Fields
	_ = fields.Parse(s.callService(from, service, `"type":"read","key":"k"`))
	n, _ := strconv.Atoi(string(fields.Get("value")))
	return n
}

func TestLinearServices(t *testing.T) {
	s, _ := newFakeClientEnv(t, Options{})
	for _, step := range [][3]string{
		{wire.LinKV, `"type":"read","msg_id":4,"key":[1]`, `{"type":"error","code":20,"text":"key does not exist","in_reply_to":4}`},
		{wire.LinKV, `"type":"cas","key":[1],"from":0,"to":1`, `"code":20`},
		{wire.LinKV, `"type":"cas","key":[1],"from":null,"to":{"a":1,"b":2},"create_if_not_exists":true`, `"cas_ok"`},
		{wire.LinKV, `"type":"cas","key":[1],"from":null,"to":3,"create_if_not_exists":true`, `"code":22`},
		{wire.LinKV, `"type":"cas","key":[ 1 ],"from":{"b":2, "a":1.0},"to":null`, `"cas_ok"`},
		{wire.LinKV, `"type":"read","key":[1]`, `{"type":"read_ok","value":null}`},
		{wire.SeqKV, `"type":"read","key":[1]`, `"code":20`},
		{wire.LinKV, `"type":"write","key":1`, `"write_ok"`},
		{wire.LinKV, `"type":"cas","key":1,"to":2`, `"cas_ok"`},
		{wire.LinKV, `"type":"cas","to":3,"create_if_not_exists":1`, `"cas_ok"`},
		{wire.LinKV, `"type":"read","key":null`, `"value":3`},
		{wire.LinKV, `"type":"write","key":1,"msg_id":9,"value":1e9999`, `"in_reply_to":9`},
		{wire.LinKV, `"type":"ts"`, `"code":10`},
		{wire.LinTSO, `"type":"read","key":1`, `"code":10`},
		{wire.LinTSO, `"type":"ts"`, `{"type":"ts_ok","ts":0}`},
		{wire.LinTSO, `"type":"ts"`, `{"type":"ts_ok","ts":1}`},
	} {
		if got := s.callService(1, step[0], "%s", step[1]); !strings.Contains(got, step[2]) || s.to != 1 || s.sent[len(s.sent)-1].Src != step[0] {
			t.Errorf("%s: got %s, want %s", step[1], got, step[2])
		}
	}
}

func TestAServiceAnswersTheClientWhoseRequestWasPassedOn(t *testing.T) {
	s, _ := newFakeClientEnv(t, Options{})
	for _, src := range []string{"c1", "c2"} { // the second does not exist
		s.client.Receive(0, wire.Message{Src: src, Dest: wire.LinTSO, Type: "ts", Body: "{}"})
	}
	if len(s.sent) != 1 || s.to != topology.Client(1) {
		t.Errorf("sent %v, the last to %v", s.sent, s.to)
	}
}

func TestSeqKVIsStaleButMonotonicAndConverges(t *testing.T) {
	s, _ := newFakeClientEnv(t, Options{})
	written, seen, stale, oldest := 0, 0, 0, 0
	for range 500 {
		for range s.random.IntN(50) {
			written++
			s.callService(0, wire.SeqKV, `"type":"write","key":"k","value":%d`, written)
		}
		if own := s.readNumber(0, wire.SeqKV); own != written {
			t.Fatalf("the writer of %d read %d", written, own)
		}
		for reads := 0; seen != written; reads++ {
			got := s.readNumber(1, wire.SeqKV)
			if got < seen || reads > maxConsecutiveStaleAnswers {
				t.Fatalf("read %d after %d, with %d written and %d stale answers", got, seen, written, reads)
			}
			seen, stale, oldest = got, max(stale, reads), max(oldest, written-got)
		}
	}
	if stale != maxConsecutiveStaleAnswers || oldest != maxStaleVersions {
		t.Errorf("at most %d stale answers in a row, and %d states old", stale, oldest)
	}
}

func TestLWWKVIsStaleAndConverges(t *testing.T) {
	s, _ := newFakeClientEnv(t, Options{})
	stale := 0
	for written := 1; written < 200; written++ {
		s.callService(0, wire.LWWKV, `"type":"write","key":"k","value":%d`, written)
		for reads := 1; reads < 10; reads++ {
			if got := s.readNumber(0, wire.LWWKV); got != written && reads >= 5 {
				t.Fatalf("read number %d after the write of %d got %d", reads, written, got)
			} else if got != written {
				stale++
			}
		}
	}
	if stale == 0 {
		t.Error("no read was stale")
	}
}
