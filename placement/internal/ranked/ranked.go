// Package ranked is a priority queue.
package ranked

import "container/heap"

// A Queue gives back the value of the highest rank first. Its zero value is empty.
type Queue[T any] struct{ entries entries[T] }

// Len is how many values it holds.
func (q *Queue[T]) Len() int { return len(q.entries) }

// PeekRank is the highest rank in a queue that is not empty.
func (q *Queue[T]) PeekRank() float64 { return q.entries[0].rank }

// Peek is the value that Pop would remove.
func (q *Queue[T]) Peek() T { return q.entries[0].value }

// Push adds a value.
func (q *Queue[T]) Push(rank float64, value T) {
	q.entries = append(q.entries, entry[T]{rank, value})
	heap.Fix(&q.entries, len(q.entries)-1)
}

// Pop removes the value of the highest rank.
func (q *Queue[T]) Pop() T {
	top := q.Peek()
	heap.Pop(&q.entries)
	return top
}

type entry[T any] struct {
	rank  float64
	value T
}

// entries never pass through an interface, which would allocate for each.
type entries[T any] []entry[T]

func (e *entries[T]) Len() int           { return len(*e) }
func (e *entries[T]) Less(i, j int) bool { return (*e)[i].rank > (*e)[j].rank }
func (e *entries[T]) Swap(i, j int)      { (*e)[i], (*e)[j] = (*e)[j], (*e)[i] }
func (e *entries[T]) Push(any)           { panic("unused") }
func (e *entries[T]) Pop() any           { *e = (*e)[:len(*e)-1]; return nil }
