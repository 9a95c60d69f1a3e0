package udp

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"example.com/squall/cluster"
	"example.com/squall/node"
	"example.com/squall/trace"
)

func splitIntoDatagrams(t token, id uint64, bundle []byte) (all [][]byte) {
	pieces := slices.Collect(slices.Chunk(bundle, fragmentSize))
	for i, piece := range pieces {
		all = append(all, append(header{t, id, uint16(i), uint16(len(pieces))}.appendTo(nil), piece...))
	}
	return all
}

func TestAssembler(t *testing.T) {
	ours, long := token{1}, bytes.Repeat([]byte("abcdefg"), fragmentSize/2)
	a, b := splitIntoDatagrams(ours, 1, long), splitIntoDatagrams(ours, 2, bytes.ToUpper(long))
	for name, c := range map[string]struct {
		arrivals [][]byte
		want     []byte
	}{
		"whole":                     {a, long},
		"among another's pieces":    {[][]byte{a[0], b[0], a[1], b[1], a[2], a[3]}, long},
		"with a piece lost":         {[][]byte{a[0], a[2], a[3]}, nil},
		"ended by another's pieces": {[][]byte{a[0], a[1], b[2], b[3]}, nil},
		"of another run":            {splitIntoDatagrams(token{2}, 1, []byte("x")), nil},
	} {
		var got []byte
		assembler := assembler{ours, map[uint64][]byte{}}
		for _, datagram := range c.arrivals {
			got = append(got, assembler.add(datagram)...)
		}
		if !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %d bytes, want %d", name, len(got), len(c.want))
		}
	}
}

func FuzzPacket(f *testing.F) {
	f.Add(appendPacket(nil, &cluster.Input{Due: 5, From: -1, To: 2, Parcel: node.Parcel{Label: node.Label{Step: 9, Nth: 1, Lie: 2}}, Bytes: []byte{1}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		(&assembler{partial: map[uint64][]byte{}}).add(data)
		var in, again cluster.Input
		if _, ok := readPacket(data, &in); !ok {
			return
		}
		if rest, ok := readPacket(appendPacket(nil, &in), &again); !ok || len(rest) > 0 || !reflect.DeepEqual(in, again) {
			t.Fatalf("%+v came back as %+v", in, again)
		}
	})
}

func TestJournalSurvivesATearAnywhere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j, err := createJournal(path)
	if err != nil {
		t.Fatal(err)
	}
	defer j.file.Close()
	var ends []int
	for seq := range uint32(3) {
		if err := j.write(&batch{Record: &cluster.Record{Steps: []cluster.Step{{Seq: seq}}}}); err != nil {
			t.Fatal(err)
		}
		info, _ := j.file.Stat()
		ends = append(ends, int(info.Size()))
	}
	data, _ := os.ReadFile(path)
	for length := range len(data) + 1 {
		got := 0
		err := readJournal(bytes.NewReader(data[:length]), func(b *batch) { got = int(b.Record.Steps[0].Seq) + 1 })
		if want, _ := slices.BinarySearch(ends, length+1); err != nil || got != want {
			t.Fatalf("cut at %d: %d batches, want %d: %v", length, got, want, err)
		}
	}
	data[ends[1]-1] ^= 1
	if readJournal(bytes.NewReader(data), func(*batch) {}) == nil {
		t.Error("damage passed for a torn tail")
	}
}

// The fuzzer chooses a batch's packed bytes, and what follows its frame. It would never guess a checksum.
func FuzzJournal(f *testing.F) {
	var p cluster.Packed
	p.Pack([]cluster.Step{{Timer: "t"}}, trace.Trace{{Kind: trace.Send, Text: "m"}})
	f.Add(p.Data, []byte{})
	f.Add([]byte{0xfe, 0xff, 0xff, 0xff, 0xff, 0x7f}, []byte{0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0})
	f.Add([]byte{0, 0}, make([]byte, frameHeaderSize))
	f.Fuzz(func(t *testing.T, packed, tail []byte) {
		var payload bytes.Buffer
		if err := gob.NewEncoder(&payload).Encode(packedBatch{Packed: cluster.Packed{Data: packed}}); err != nil {
			t.Fatal(err)
		}
		head := binary.LittleEndian.AppendUint32(nil, uint32(payload.Len()))
		head = binary.LittleEndian.AppendUint32(head, crc32.Checksum(payload.Bytes(), castagnoli))
		batches := 0
		err := readJournal(bytes.NewReader(slices.Concat(head, payload.Bytes(), tail)), func(b *batch) {
			batches++
			if batches == 1 && len(b.Record.Steps)+len(b.Record.Trace) > len(packed) {
				t.Errorf("%d steps and %d events came of %d bytes", len(b.Record.Steps), len(b.Record.Trace), len(packed))
			}
		})
		if err == nil && batches == 0 {
			t.Error("a whole frame was neither read nor refused")
		}
	})
}

func TestAFailedTearDownOnlyWarns(t *testing.T) {
	var record cluster.Record
	socket, err := reserveSocket()
	if err != nil {
		t.Fatal(err)
	}
	closed, err := os.Create(filepath.Join(t.TempDir(), "journal"))
	if err != nil || closed.Close() != nil {
		t.Fatal(err)
	}
	(&localLauncher{socket: socket, journal: closed}).tearDown(&record)
	if len(record.Warnings) != 1 {
		t.Errorf("got %q", record.Warnings)
	}
}
