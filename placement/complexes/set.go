package complexes

import (
	"iter"
	"math/bits"
)

// A vertexSet of vertices is a value, so that a search need not undo its changes.
type vertexSet [MaxVertices / 64]uint64

func newVertexSet(vertices ...ID) (s vertexSet) {
	for _, v := range vertices {
		s.add(v)
	}
	return s
}

func (s *vertexSet) add(v ID)      { s[v>>6] |= 1 << (v & 63) }
func (s *vertexSet) remove(v ID)   { s[v>>6] &^= 1 << (v & 63) }
func (s *vertexSet) has(v ID) bool { return s[v>>6]>>(v&63)&1 != 0 }

func (s vertexSet) with(v ID) vertexSet    { s.add(v); return s }
func (s vertexSet) without(v ID) vertexSet { s.remove(v); return s }
func (s vertexSet) isEmpty() bool          { return s == vertexSet{} }

func (s vertexSet) intersect(t vertexSet) vertexSet {
	for i := range s {
		s[i] &= t[i]
	}
	return s
}

func (s vertexSet) union(t vertexSet) vertexSet {
	for i := range s {
		s[i] |= t[i]
	}
	return s
}

func (s vertexSet) difference(t vertexSet) vertexSet {
	for i := range s {
		s[i] &^= t[i]
	}
	return s
}

func (s vertexSet) size() (n int) {
	for i := range s {
		n += bits.OnesCount64(s[i])
	}
	return n
}

// all yields the vertices in rising order.
func (s vertexSet) all() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for i := range s {
			for word := s[i]; word != 0; word &= word - 1 {
				if !yield(ID(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func (s vertexSet) toSlice() []ID {
	list := make([]ID, 0, s.size())
	for v := range s.all() {
		list = append(list, v)
	}
	return list
}
