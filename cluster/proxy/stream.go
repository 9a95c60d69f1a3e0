package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"example.com/squall/topology"
)

const (
	// A stream's buffer grows whenever a read fills it, so that an idle connection costs little.
	initialChunkSize, maxChunkSize = 8 << 10, 128 << 10
	// A stream stops reading while this many pieces, or bytes, are delayed.
	maxDelayedChunks, maxDelayedBytes = 4096, 8 << 20
)

// A stream is one direction of a connection.
type stream struct {
	*Proxy
	from, to  topology.ID
	in, out   *net.TCPConn
	resetBoth func() // resets both ends

	// Pieces go straight out, unless they are delayed or behind one that is.
	queue          chan chunk
	capacity       *semaphore.Weighted
	waiting        atomic.Int64
	writer         sync.WaitGroup
	receiverClosed atomic.Bool // the receiver takes no more
}

// A chunk is what one read gave. The end of a stream travels as its bytes do, so a partition hides it too.
type chunk struct {
	data []byte
	end  error
	due  time.Duration
}

// copyStream passes on what has been read early, and then the rest.
func (s *stream) copyStream(ctx context.Context, early []byte) {
	defer s.drain()
	in := io.MultiReader(bytes.NewReader(early), s.in)
	for buffer := make([]byte, initialChunkSize); ; {
		size, end := in.Read(buffer)
		if s.receiverClosed.Load() || ctx.Err() != nil {
			return
		}
		due, ok := s.transmit(ctx, s.from, s.to, size)
		switch next := (chunk{buffer[:size], end, due}); {
		case !ok:
			s.resetBoth()
			return
		case due == 0 && s.waiting.Load() == 0:
			s.write(next)
		default:
			s.enqueueChunk(ctx, next)
		}
		if end != nil {
			return
		}
		if size == len(buffer) && size < maxChunkSize {
			buffer = make([]byte, 2*size)
		}
	}
}

func (s *stream) enqueueChunk(ctx context.Context, next chunk) {
	if s.queue == nil {
		s.queue, s.capacity = make(chan chunk, maxDelayedChunks), semaphore.NewWeighted(maxDelayedBytes)
		s.writer.Go(func() { s.writeDueChunks(ctx) })
	}
	if s.capacity.Acquire(ctx, int64(len(next.data))) == nil {
		s.delayed.Add(1)
		s.waiting.Add(1)
		next.data = bytes.Clone(next.data)
		s.queue <- next
	}
}

func (s *stream) writeDueChunks(ctx context.Context) {
	for next := range s.queue {
		if !s.receiverClosed.Load() && s.sleep(ctx, next.due) && ctx.Err() == nil {
			s.write(next)
		}
		s.capacity.Release(int64(len(next.data)))
		s.waiting.Add(-1)
	}
}

func (s *stream) drain() {
	if s.queue != nil {
		close(s.queue)
		s.writer.Wait()
	}
}

func (s *stream) write(next chunk) {
	switch {
	case errors.Is(next.end, io.EOF):
		_ = s.out.CloseWrite()
	case next.end != nil:
		s.resetBoth()
	default:
		if _, err := s.out.Write(next.data); err == nil {
			s.passed.Add(1)
			return
		}
		// The other direction still delivers what the receiver last said, and then its end.
		s.receiverClosed.Store(true)
		_ = s.in.SetReadDeadline(time.Now())
	}
}
