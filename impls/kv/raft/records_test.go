package raft

import (
	"bytes"
	"slices"
	"testing"
)

// Every tear of the last record drops just that record, and no flipped bit drops or changes any.
func TestDamageNeverPassesForATornTail(t *testing.T) {
	bodies := [][]byte{{0, 0, 0, 1}, []byte("the last that was synced")}
	synced := appendRecord(appendRecord(nil, bodies[0]), bodies[1])
	last := appendRecord(nil, []byte("in flight"))
	tails := [][]byte{nil}
	for from := range last {
		for to := from + 1; to <= len(last); to++ {
			if to-from < len(last) {
				tails = append(tails, slices.Concat(make([]byte, from), last[from:to]))
			}
		}
	}
	for i, tail := range tails {
		file := slices.Concat(synced, tail)
		if got, length, err := readRecords(file, isChecksumValid); err != nil || length != len(synced) || !slices.EqualFunc(got, bodies, bytes.Equal) {
			t.Fatalf("with the tail %q: %q, %v", tail, got, err)
		}
		for bit := 0; bit < 8*len(synced) && i%20 == 0; bit++ {
			file[bit/8] ^= 1 << (bit % 8)
			if got, _, err := readRecords(file, isChecksumValid); err == nil && !slices.EqualFunc(got, bodies, bytes.Equal) {
				t.Fatalf("with bit %d flipped and the tail %q: %q", bit, tail, got)
			}
			file[bit/8] ^= 1 << (bit % 8)
		}
	}
}
