package child

// excerptEndSize is how much an excerpt keeps from each end.
const excerptEndSize = 256 << 10

// An Excerpt keeps the start and the end of what is written to it.
type Excerpt struct {
	head, tail []byte
	truncated  bool
}

func (e *Excerpt) Write(p []byte) (int, error) {
	room := min(excerptEndSize-len(e.head), len(p))
	e.head, e.tail = append(e.head, p[:room]...), append(e.tail, p[room:]...)
	if len(e.tail) > 2*excerptEndSize {
		e.tail, e.truncated = append(e.tail[:0], e.tail[len(e.tail)-excerptEndSize:]...), true
	}
	return len(p), nil
}

func (e *Excerpt) String() string {
	if e.truncated {
		return string(e.head) + "\n[...]\n" + string(e.tail)
	}
	return string(e.head) + string(e.tail)
}
