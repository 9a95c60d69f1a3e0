package udp

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"example.com/squall/cluster"
	"example.com/squall/disk"
	"example.com/squall/internal/child"
)

// A batch is what some consecutive steps of a nodeProcess did. It is journalled with
// one write before their output leaves, so it survives SIGKILL: no other node
// can have seen a message whose send is not on record. What happened to the disk is part of
// the batch, so the disk and the schedule always agree on what a crash kept.
type batch struct {
	Record          *cluster.Record
	Disk            []disk.Event
	KnownFaultCount int // how many strikes the nodeProcess knew of
}

// A packedBatch is a batch as it is written.
type packedBatch struct {
	Packed          cluster.Packed
	Rest            *cluster.Record // without its steps and its trace; nil if that leaves nothing
	Disk            []disk.Event
	KnownFaultCount int
}

// A frame is a batch's length, its checksum, and the batch. The last may be torn.
const frameHeaderSize = 8

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type journal struct {
	file    *os.File
	frame   bytes.Buffer
	encoder *gob.Encoder
	packed  packedBatch
}

// createJournal takes the inherited file if path is "".
func createJournal(path string) (j *journal, err error) {
	j = new(journal)
	j.encoder = gob.NewEncoder(&j.frame)
	if path == "" {
		j.file = os.NewFile(child.InheritedFD+1, "its journal")
	} else {
		j.file, err = os.Create(path)
	}
	return j, err
}

func (j *journal) write(b *batch) error {
	p, r := &j.packed, b.Record
	p.Rest, p.Disk, p.KnownFaultCount = nil, b.Disk, b.KnownFaultCount
	p.Packed.Pack(r.Steps, r.Trace)
	if len(r.History)+len(r.Logs)+len(r.EffectiveFaults)+len(r.NodeFailures)+len(r.LateEvents) > 0 {
		p.Rest = new(*r)
		p.Rest.Steps, p.Rest.Trace = nil, nil
	}
	j.frame.Reset()
	j.frame.Write(make([]byte, frameHeaderSize))
	if err := j.encoder.Encode(p); err != nil {
		return err
	}
	frame := j.frame.Bytes()
	binary.LittleEndian.PutUint32(frame, uint32(len(frame)-frameHeaderSize))
	binary.LittleEndian.PutUint32(frame[4:], crc32.Checksum(frame[frameHeaderSize:], castagnoli))
	_, err := j.file.Write(frame)
	return err
}

// readJournal calls each for every whole batch, in order.
func readJournal(source io.Reader, each func(*batch)) error {
	var payload bytes.Buffer
	reader, decoder := bufio.NewReaderSize(source, 1<<16), gob.NewDecoder(&payload)
	for {
		var head [frameHeaderSize]byte
		_, err := io.ReadFull(reader, head[:])
		if err == nil {
			_, err = io.CopyN(&payload, reader, int64(binary.LittleEndian.Uint32(head[:])))
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil // a torn tail: that batch's output never left
		}
		if err != nil {
			return err
		}
		if crc32.Checksum(payload.Bytes(), castagnoli) != binary.LittleEndian.Uint32(head[4:]) {
			return errors.New("a journal is damaged: wrong checksum")
		}
		p := packedBatch{Rest: new(cluster.Record)}
		if err := decoder.Decode(&p); err != nil {
			return err
		}
		if err := p.Packed.Unpack(p.Rest); err != nil {
			return fmt.Errorf("a journal is damaged: %w", err)
		}
		each(&batch{p.Rest, p.Disk, p.KnownFaultCount})
	}
}
