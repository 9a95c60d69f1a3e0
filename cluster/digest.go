package cluster

import (
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"example.com/squall/trace"
)

// A stepDigest hashes what one step received and did. While off, it costs a branch.
type stepDigest struct {
	enabled bool
	data    []byte
}

func (d *stepDigest) reset(on bool) { d.enabled, d.data = on, d.data[:0] }

func (d *stepDigest) sum() uint64 {
	if !d.enabled {
		return 0
	}
	return xxhash.Sum64(d.data)
}

func (d *stepDigest) addInt(n int64) {
	if d.enabled {
		d.data = binary.AppendVarint(d.data, n)
	}
}

func (d *stepDigest) addBytes(data []byte) {
	if d.enabled {
		d.data = append(binary.AppendUvarint(d.data, uint64(len(data))), data...)
	}
}

func (d *stepDigest) addString(text string) {
	if d.enabled {
		d.addBytes([]byte(text))
	}
}

func (d *stepDigest) addVar(v trace.Var) {
	if d.enabled {
		d.data = fmt.Appendf(d.data, "%q=%#v;", v.Name, v.Value)
	}
}
