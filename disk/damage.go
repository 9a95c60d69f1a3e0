package disk

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// Restart leaves the image as the next incarnation finds it. A crash loses
// every unsynced change. A power loss, for which tear is given, lets each reach
// the disk whole, in part or not at all, and in any order.
func (im *Image) Restart(tear *rand.Rand) {
	for _, name := range slices.Sorted(maps.Keys(im.Unsynced)) {
		unsynced := slices.Clone(im.Unsynced[name])
		im.completeSync(name, len(unsynced), true)
		if tear == nil {
			continue
		}
		for _, i := range tear.Perm(len(unsynced)) {
			c := unsynced[i]
			switch fate := tear.IntN(4); {
			case fate == 0:
				continue
			case fate > 1 && len(c.Data) > 1:
				from := tear.IntN(len(c.Data)) * (fate - 2) // its start arrives, or some other part
				c.Offset, c.Data = c.Offset+int64(from), c.Data[from:from+1+tear.IntN(len(c.Data)-from)]
			}
			im.ApplyDurably(c)
		}
	}
}

// FlipBit damages one durable bit, and reports whether there was one. It must follow Restart.
func (im *Image) FlipBit(random *rand.Rand) bool {
	size := 0
	for _, content := range im.Durable {
		size += len(content)
	}
	if size == 0 {
		return false
	}
	at := random.IntN(size)
	for _, name := range slices.Sorted(maps.Keys(im.Durable)) {
		content := im.Durable[name]
		if at < len(content) {
			im.ApplyDurably(Change{File: name, Offset: int64(at), Data: []byte{content[at] ^ 1<<random.IntN(8)}})
			break
		}
		at -= len(content)
	}
	return true
}

// ApplyDurably makes a change durable at once. Its file must have no unsynced changes.
func (im *Image) ApplyDurably(c Change) {
	im.Apply(Event{Change: c})
	im.completeSync(c.File, 1, false)
}
