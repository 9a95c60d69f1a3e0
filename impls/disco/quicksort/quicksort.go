// Package quicksort is DisCo's sort service, as a state machine with no socket
// or clock. A node splits its numbers at a pivot, hands the two sides to random
// peers, and joins their results.
package quicksort

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/squall/impls/disco/daemon"
)

// Type is the sort's type of service.
const Type daemon.Service = 2

const (
	// maxTaskSize is the most numbers that always fit in one message.
	maxTaskSize = daemon.MaxText/len(",-9223372036854775808") - 2
	// maxSides bounds the sides that a node has handed out. Beyond it, it sorts what it is given by itself.
	maxSides = 512

	// A side is sent again after initialRetryTicks ticks, then ever less often, and after the last attempt is sorted here.
	initialRetryTicks, maxRetryTicks, maxAttempts = 4, 64, 8
	// numbersPerTick is a slow pace for sending and sorting, which lengthens the wait for a large side.
	numbersPerTick = 2000
)

// A Divider splits numbers into two sides for others to sort, and those that belong between them.
type Divider func(numbers []int64, random *rand.Rand) (lower, middle, upper []int64)

// PartitionThreeWay keeps the keys that equal the pivot at home, so each side is smaller than the whole.
func PartitionThreeWay(numbers []int64, random *rand.Rand) (lower, middle, upper []int64) {
	var sample [9]int64
	for i := range sample {
		sample[i] = numbers[random.IntN(len(numbers))]
	}
	slices.Sort(sample[:])
	pivot, low, high := sample[len(sample)/2], 0, len(numbers)
	for i := 0; i < high; {
		switch n := numbers[i]; {
		case n < pivot:
			numbers[i], numbers[low] = numbers[low], n
			i, low = i+1, low+1
		case n > pivot:
			high--
			numbers[i], numbers[high] = numbers[high], n
		default:
			i++
		}
	}
	return numbers[:low], numbers[low:high], numbers[high:]
}

// A Config connects a sorter to its daemon.
type Config struct {
	// Send gives a line to the daemon. It must not call the sorter.
	Send   func(line string)
	Random *rand.Rand
	// Grain is the most numbers that a node sorts by itself, if a peer gave them to it. It is at least 1.
	Grain  int
	Divide Divider
}

// A Sorter handles one event at a time.
type Sorter struct {
	Config
	peers  []int64 // their host numbers
	lastID int64
	sides  map[Label]*side
	open   []*side // the same, oldest first, among some that are done
	tasks  map[origin]*task
}

// A side is half of a split, which a peer was asked to sort.
type side struct {
	Label
	numbers                       []int64
	done                          func(sorted []int64)
	worker                        int64
	attemptCount, ticksUntilRetry int
}

// An origin names a task that a peer gave. Its fingerprint tells it from one of the peer's earlier incarnation.
type origin struct {
	host int64
	Label
	fingerprint
}

type task struct {
	result         string // once it is known
	retentionTicks int    // ticks for which that answers a repeat
}

// New returns a sorter with no peers.
func New(config Config) *Sorter {
	return &Sorter{Config: config, lastID: config.Random.Int64N(1000), sides: map[Label]*side{}, tasks: map[origin]*task{}}
}

// CountPeers returns how many other sorters there are.
func (s *Sorter) CountPeers() int { return len(s.peers) }

// Submit takes over a user's numbers, and calls done once, at once or in a later event.
func (s *Sorter) Submit(numbers []int64, done func(sorted []int64)) { s.sortNumbers(numbers, 1, done) }

func (s *Sorter) sortNumbers(numbers []int64, grain int, done func([]int64)) {
	if len(numbers) <= grain || len(s.peers) == 0 || len(s.sides) >= maxSides {
		slices.Sort(numbers)
		done(numbers)
		return
	}
	lower, middle, upper := s.Divide(numbers, s.Random)
	s.lastID = s.lastID%math.MaxInt32 + 1 // so that it fits a C int
	id, awaited := s.lastID, 2
	join := func(half *[]int64) func([]int64) {
		return func(sorted []int64) {
			*half = sorted
			awaited--
			if awaited == 0 {
				done(slices.Concat(lower, middle, upper))
			}
		}
	}
	s.assignSide(&side{Label: Label{id, Lower}, numbers: lower, done: join(&lower)})
	s.assignSide(&side{Label: Label{id, Upper}, numbers: upper, done: join(&upper)})
}

func (s *Sorter) assignSide(half *side) {
	if len(half.numbers) > maxTaskSize || len(s.peers) == 0 {
		s.sortNumbers(half.numbers, 1, half.done)
		return
	}
	half.worker = s.peers[s.Random.IntN(len(s.peers))]
	s.sides[half.Label], s.open = half, append(s.open, half)
	s.sendTask(half)
}

func (s *Sorter) sendTask(half *side) {
	half.ticksUntilRetry = min(initialRetryTicks<<half.attemptCount, maxRetryTicks) + len(half.numbers)/numbersPerTick
	half.attemptCount++
	s.Send(daemon.Up.Format(daemon.Direct, Message{Task, half.Label, half.numbers}.String(), half.worker))
}

// Receive handles a line from the daemon. An error says why it was dropped.
func (s *Sorter) Receive(text string) error {
	line, err := daemon.Down.Parse(text)
	switch host := line.Numbers[0]; {
	case err != nil:
		return err
	case line.Verb == daemon.Started:
		s.peers = append(s.peers, host)
	case line.Verb == daemon.Stopped:
		s.removePeer(host)
	case line.Verb == daemon.Direct:
		m, err := Parse(line.Text)
		if err != nil {
			return err
		} else if m.Kind == Result {
			return s.handleResult(m)
		}
		s.handleTask(host, m)
	}
	return nil
}

func (s *Sorter) handleTask(host int64, m Message) {
	from := origin{host, m.Label, computeFingerprint(m.Numbers)}
	if t := s.tasks[from]; t != nil {
		if t.result != "" {
			s.Send(t.result)
		}
		return
	}
	t := &task{retentionTicks: 2 * (maxRetryTicks + len(m.Numbers)/numbersPerTick)}
	s.tasks[from] = t
	s.sortNumbers(m.Numbers, s.Grain, func(sorted []int64) {
		t.result = daemon.Up.Format(daemon.Direct, Message{Result, from.Label, sorted}.String(), host)
		s.Send(t.result)
	})
}

// handleResult believes any host, but only a result that is the task in order.
func (s *Sorter) handleResult(m Message) error {
	half := s.sides[m.Label]
	if half == nil {
		return nil // a repeat
	}
	if !slices.IsSorted(m.Numbers) || computeFingerprint(m.Numbers) != computeFingerprint(half.numbers) {
		return errors.New("the result is not the task's numbers in order")
	}
	s.closeSide(half).done(m.Numbers)
	return nil
}

// closeSide stops waiting for a side, and returns what it takes to finish it some other way.
func (s *Sorter) closeSide(half *side) *side {
	rest := &side{Label: half.Label, numbers: half.numbers, done: half.done}
	delete(s.sides, half.Label)
	*half = side{}
	return rest
}

// listPendingSides returns the sides that await a result.
func (s *Sorter) listPendingSides() []*side {
	s.open = slices.DeleteFunc(s.open, func(half *side) bool { return half.done == nil })
	return slices.Clone(s.open)
}

// removePeer gives a departed peer's sides to others.
func (s *Sorter) removePeer(host int64) {
	s.peers = slices.DeleteFunc(s.peers, func(peer int64) bool { return peer == host })
	for _, half := range s.listPendingSides() {
		if half.worker == host {
			s.assignSide(s.closeSide(half))
		}
	}
}

// Disconnect finishes all work here, as the daemon has gone.
func (s *Sorter) Disconnect() {
	s.peers = nil
	for _, half := range s.listPendingSides() {
		s.assignSide(s.closeSide(half))
	}
}

// Tick asks again for the results that are overdue, and forgets old results.
func (s *Sorter) Tick() {
	for _, half := range s.listPendingSides() {
		half.ticksUntilRetry--
		if half.ticksUntilRetry <= 0 && half.attemptCount < maxAttempts {
			s.sendTask(half)
		} else if half.ticksUntilRetry <= 0 {
			// Its worker is in the view, and yet may never answer: it could be suspended.
			half = s.closeSide(half)
			s.sortNumbers(half.numbers, math.MaxInt, half.done)
		}
	}
	maps.DeleteFunc(s.tasks, func(_ origin, t *task) bool {
		if t.result != "" {
			t.retentionTicks--
		}
		return t.retentionTicks < 0
	})
}
