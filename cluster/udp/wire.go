package udp

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/topology"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

const (
	socketBuffer = 4 << 20
	// maxDatagram is under the least limit of the supported systems (macOS: 9216).
	maxDatagram = 9000
)

// A token marks the datagrams of one run. Others are ignored.
type token [8]byte

// A header starts each datagram. What one nodeProcess has for another is a bundle of
// packets, cut into as many pieces as it needs. Loopback keeps the pieces in order.
type header struct {
	token                        token
	bundle                       uint64 // differs between any two bundles of a run
	fragmentIndex, fragmentCount uint16
}

const (
	headerSize   = len(token{}) + 12
	fragmentSize = maxDatagram - headerSize
)

func (h header) appendTo(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(append(b, h.token[:]...), h.bundle)
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(b, h.fragmentIndex), h.fragmentCount)
}

// appendPacket adds a message to a bundle. It carries its due time, since the
// receiver holds it for its delay: a sender's crash must not erase what is in flight.
func appendPacket(bundle []byte, in *cluster.Input) []byte {
	label := in.Parcel.Label
	for _, field := range [...]int64{
		int64(in.Due), int64(in.From), int64(in.To), int64(label.Step), int64(label.Nth), int64(label.Lie), int64(len(in.Bytes)),
	} {
		bundle = binary.AppendVarint(bundle, field)
	}
	return append(bundle, in.Bytes...)
}

// readPacket reads the first packet of a bundle into in, which shares the bundle's memory.
func readPacket(bundle []byte, in *cluster.Input) (rest []byte, ok bool) {
	var fields [7]int64
	for i := range fields {
		value, n := binary.Varint(bundle)
		if n <= 0 {
			return nil, false
		}
		fields[i], bundle = value, bundle[n:]
	}
	size := fields[6]
	if size <= 0 || size > int64(len(bundle)) {
		return nil, false
	}
	*in = cluster.Input{
		Due: time.Duration(fields[0]), From: topology.ID(fields[1]), To: topology.ID(fields[2]),
		Cause: cluster.Receive, Bytes: bundle[:size:size],
	}
	label := &in.Parcel.Label
	label.Step, label.Nth, label.Lie = uint32(fields[3]), uint32(fields[4]), uint32(fields[5])
	return bundle[size:], true
}

// An assembler joins datagrams into bundles.
type assembler struct {
	token   token
	partial map[uint64][]byte
}

// add returns the bundle that the datagram completes, in memory of its own, or nil.
func (a *assembler) add(datagram []byte) []byte {
	rest, ours := bytes.CutPrefix(datagram, a.token[:])
	if !ours || len(datagram) <= headerSize {
		return nil
	}
	id, piece, pieces := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint16(rest[8:]), binary.LittleEndian.Uint16(rest[10:])
	body := datagram[headerSize:]
	if pieces == 1 {
		return slices.Clone(body)
	}
	bundle := a.partial[id]
	delete(a.partial, id)
	if len(bundle) != int(piece)*fragmentSize {
		return nil // a piece was lost, and with it the bundle
	}
	bundle = append(bundle, body...)
	if piece+1 == pieces {
		return bundle
	}
	if len(a.partial) > 2*maxNodes {
		clear(a.partial) // these lost their last pieces
	}
	a.partial[id] = bundle
	return nil
}
