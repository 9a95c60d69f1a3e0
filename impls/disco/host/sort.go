package host

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"example.com/squall/impls/disco/daemon"
	"example.com/squall/impls/disco/quicksort"
)

const sortTick = 25 * time.Millisecond

// A Sorter is the sort service, connected to its daemon.
type Sorter struct {
	conn         net.Conn
	log          *rateLimitedLog
	disconnected chan struct{}

	mutex  sync.Mutex // held during each event of the sorter
	sorter *quicksort.Sorter
}

// Connect returns once the service knows its peers. It serves them until it is closed.
func Connect(ctx context.Context, socket string, grain int, log io.Writer) (*Sorter, error) {
	if err := checkSocketPath(socket); err != nil {
		return nil, err
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, fmt.Errorf("--socket: no daemon answers at %s; start \"disco serve NAME\" first: %w", socket, errors.Unwrap(err))
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	s := &Sorter{conn: conn, log: &rateLimitedLog{output: log}, disconnected: make(chan struct{})}
	s.sorter = quicksort.New(quicksort.Config{
		// The daemon always reads, and if it has gone the reader finds out.
		Send:   func(line string) { _, _ = io.WriteString(conn, line) },
		Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
		Grain:  grain, Divide: quicksort.PartitionThreeWay,
	})
	s.sorter.Send(fmt.Sprintln(quicksort.Type))
	reader := bufio.NewReaderSize(conn, 1<<16)
	if greeting, err := readLine(reader); err != nil || daemon.Verb(greeting[0]) != daemon.Hello {
		conn.Close()
		return nil, fmt.Errorf("the daemon at %s refused the service; it takes only one sort", socket)
	}
	for reader.Buffered() > 0 && s.receiveLine(reader) { // the list of peers comes with the greeting
	}
	go s.receiveLines(reader)
	go s.runTicker()
	return s, nil
}

// Close ends the service.
func (s *Sorter) Close() {
	s.conn.Close()
	<-s.disconnected
}

// Disconnected is closed when the connection has ended. Sort then still works, alone.
func (s *Sorter) Disconnected() <-chan struct{} { return s.disconnected }

// CountPeers returns how many other hosts run the sort.
func (s *Sorter) CountPeers() (count int) {
	s.runLocked(func() { count = s.sorter.CountPeers() })
	return count
}

// Sort takes over the numbers, and returns them in order.
func (s *Sorter) Sort(ctx context.Context, numbers []int64) ([]int64, error) {
	done := make(chan []int64, 1)
	go s.runLocked(func() { s.sorter.Submit(numbers, func(sorted []int64) { done <- sorted }) })
	select {
	case sorted := <-done:
		return sorted, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Sorter) runLocked(handle func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	handle()
}

func (s *Sorter) receiveLines(reader *bufio.Reader) {
	for s.receiveLine(reader) {
	}
	s.runLocked(s.sorter.Disconnect)
	close(s.disconnected)
}

func (s *Sorter) receiveLine(reader *bufio.Reader) (connected bool) {
	line, err := readLine(reader)
	if err != nil {
		return false
	}
	s.runLocked(func() { err = s.sorter.Receive(line) })
	if err != nil {
		s.log.printf("dropped %.40q: %v", line, err)
	}
	return true
}

func (s *Sorter) runTicker() {
	ticker := time.NewTicker(sortTick)
	defer ticker.Stop()
	for {
		select {
		case <-s.disconnected:
			return
		case <-ticker.C:
			s.runLocked(s.sorter.Tick)
		}
	}
}
