package raft

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// A file is a list of records. Each has a header (the body's length, a checksum
// of that length, and a checksum of the body) and then the body, both in base64.
//
// A torn last record must be dropped, and a damaged one must not be: it may have
// been acknowledged. The text tells them apart. What never reached the disk is
// missing or reads as zeros, and no flipped bit turns a character of base64 into a zero.
const headerSize = 16

var (
	errDamaged = errors.New("the log is damaged where it had been synced")
	errTorn    = errors.New("the last record was not written whole")

	recordEncoding = base64.RawStdEncoding
	castagnoli     = crc32.MakeTable(crc32.Castagnoli)
)

func computeChecksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func isChecksumValid(data []byte, sum uint32) bool { return computeChecksum(data) == sum }

func appendRecord(file, body []byte) []byte {
	// The header is put together in spare room after the body.
	header := binary.LittleEndian.AppendUint32(body[len(body):], uint32(recordEncoding.EncodedLen(len(body))))
	header = binary.LittleEndian.AppendUint32(header, computeChecksum(header))
	header = binary.LittleEndian.AppendUint32(header, computeChecksum(body))
	return recordEncoding.AppendEncode(recordEncoding.AppendEncode(file, header), body)
}

// readRecords returns the bodies of the whole records, and the length of the file that they take.
func readRecords(file []byte, intact func([]byte, uint32) bool) (bodies [][]byte, length int, err error) {
	for length < len(file) {
		body, size, err := readRecord(file[length:], intact)
		if errors.Is(err, errTorn) {
			break
		} else if err != nil {
			return nil, 0, err
		}
		bodies, length = append(bodies, body), length+size
	}
	return bodies, length, nil
}

func readRecord(file []byte, intact func([]byte, uint32) bool) (body []byte, size int, err error) {
	header, err := decodeBase64(file, headerSize)
	if err != nil {
		return nil, 0, err
	}
	if len(header) < 12 || !intact(header[:4], binary.LittleEndian.Uint32(header[4:])) {
		return nil, 0, errDamaged
	}
	size = int(binary.LittleEndian.Uint32(header))
	if body, err = decodeBase64(file[headerSize:], size); err == nil && !intact(body, binary.LittleEndian.Uint32(header[8:])) {
		err = errDamaged
	}
	return body, headerSize + size, err
}

func decodeBase64(file []byte, size int) ([]byte, error) {
	if size > len(file) || bytes.IndexByte(file[:size], 0) >= 0 {
		return nil, errTorn
	}
	data, err := recordEncoding.AppendDecode(nil, file[:size])
	if err != nil {
		return nil, errDamaged
	}
	return data, nil
}
