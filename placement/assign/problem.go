// Package assign puts tasks on processors, so that the cost of running them plus the cost of
// their communication is least. Tasks and processors are numbered from 0.
package assign

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/squall/placement/internal/dag"
	"example.com/squall/placement/internal/input"
)

// Limits of a problem.
const (
	MaxTasks      = 1_000_000
	MaxProcessors = 256
	maxCells      = 20_000_000 // tasks and links together, times processors
)

// infinity is the cost of what is not allowed, and the limit that is none.
var infinity = math.Inf(1)

// A Problem is tasks, processors and constraints. Only Exec is needed.
type Problem struct {
	Name string
	// Exec[i][k] is the cost of task i on processor k, or +Inf if it may not go there.
	// A pinned task has one finite cost.
	Exec [][]float64
	Comm []Link
	// Distance[k][l] is the cost of a unit of volume between two processors, or +Inf if
	// they are not connected. Nil stands for 1 between any two.
	Distance [][]float64
	// The Memory of a processor's tasks adds up to at most its Capacity, and their
	// costs in Exec to at most its Deadline. A limit of +Inf is none.
	Memory, Capacity, Deadline []float64
	// Exclusive pairs do not share a processor.
	Exclusive [][2]int
	// In each pair of Precedence the first task runs before the second.
	Precedence [][2]int
}

// A Link is paid for once if its tasks are on different processors. With a Volume of +Inf they share one.
type Link struct {
	A, B   int
	Volume float64
}

// TaskCount is how many there are.
func (p *Problem) TaskCount() int { return len(p.Exec) }

// ProcessorCount is how many there are.
func (p *Problem) ProcessorCount() int { return len(p.Exec[0]) }

// computeLinkCost is that of a volume between two processors.
func (p *Problem) computeLinkCost(volume float64, k, l int) float64 {
	switch {
	case k == l || volume == 0:
		return 0
	case p.Distance == nil || volume == infinity:
		return volume
	default:
		return float64(volume * p.Distance[k][l])
	}
}

// checkSize refuses a problem that is past the limits.
func checkSize(tasks, links, processors int) error {
	switch {
	case tasks < 1 || tasks > MaxTasks:
		return fmt.Errorf("there must be from 1 to %d tasks, not %d", MaxTasks, tasks)
	case processors < 1 || processors > MaxProcessors:
		return fmt.Errorf("there must be from 1 to %d processors, not %d", MaxProcessors, processors)
	case tasks+links > maxCells/processors:
		return fmt.Errorf("%d tasks and %d links are too many: on %d processors the limit is %d together", tasks, links, processors, maxCells/processors)
	}
	return nil
}

// Validate returns the first mistake in the problem's form, with its place.
func (p *Problem) Validate() error {
	if len(p.Exec) == 0 {
		return errors.New(`exec is missing: a row for each task with its cost on each processor, as in "exec": [[5, 10], [2, 4]]`)
	}
	tasks, processors := p.TaskCount(), p.ProcessorCount()
	if err := checkSize(tasks, len(p.Comm), processors); err != nil {
		return fmt.Errorf("exec: %w", err)
	}
	for i, row := range p.Exec {
		if err := checkRow(row, processors, "processor, as exec[0] has"); err != nil {
			return fmt.Errorf("exec[%d]%w", i, err)
		}
	}
	for _, list := range []struct {
		name, each string
		values     []float64
		length     int
	}{{"memory", "task", p.Memory, tasks}, {"capacity", "processor", p.Capacity, processors}, {"deadline", "processor", p.Deadline, processors}} {
		if err := checkRow(list.values, list.length, list.each); list.values != nil && err != nil {
			return fmt.Errorf("%s%w", list.name, err)
		}
	}
	if i := slices.Index(p.Memory, infinity); i >= 0 {
		return fmt.Errorf("memory[%d]: must be a number", i)
	} else if p.Capacity != nil && p.Memory == nil {
		return errors.New("capacity needs memory: the size of each task")
	}
	if err := p.checkPairs(); err != nil {
		return err
	}
	return p.checkDistance()
}

// checkRow returns an error that reads on from the row's name.
func checkRow(row []float64, length int, each string) error {
	if len(row) != length {
		return fmt.Errorf(" has a length of %d; it needs %d, one for each %s", len(row), length, each)
	}
	for k, value := range row {
		if err := input.CheckAmount(value); err != nil && value != infinity {
			return fmt.Errorf("[%d]: %w", k, err)
		}
	}
	return nil
}

func (p *Problem) checkPairs() error {
	check := func(name string, i, a, b int) error {
		if min(a, b) < 0 || max(a, b) >= p.TaskCount() || a == b {
			return fmt.Errorf("%s[%d]: %d and %d must be two different tasks, from 0 to %d", name, i, a, b, p.TaskCount()-1)
		}
		return nil
	}
	for i, link := range p.Comm {
		if err := check("comm", i, link.A, link.B); err != nil {
			return err
		} else if err := input.CheckAmount(link.Volume); err != nil && link.Volume != infinity {
			return fmt.Errorf("comm[%d]: %w", i, err)
		}
	}
	for i, pair := range p.Exclusive {
		if err := check("exclusive", i, pair[0], pair[1]); err != nil {
			return err
		}
	}
	for i, pair := range p.Precedence {
		if err := check("precedence", i, pair[0], pair[1]); err != nil {
			return err
		}
	}
	_, err := p.sortTopologically()
	return err
}

func (p *Problem) checkDistance() error {
	if p.Distance != nil && len(p.Distance) != p.ProcessorCount() {
		return fmt.Errorf("distance has %d rows; it needs %d, one for each processor", len(p.Distance), p.ProcessorCount())
	}
	for k, row := range p.Distance {
		if err := checkRow(row, p.ProcessorCount(), "processor"); err != nil {
			return fmt.Errorf("distance[%d]%w", k, err)
		} else if row[k] != 0 {
			return fmt.Errorf("distance[%d][%[1]d]: must be 0", k)
		}
		for l := range k {
			if row[l] != p.Distance[l][k] {
				return fmt.Errorf("distance[%d][%d] differs from distance[%[2]d][%[1]d]; the matrix must be symmetric", k, l)
			}
		}
	}
	return nil
}

// sortTopologically lists all tasks in an order that respects precedence.
func (p *Problem) sortTopologically() ([]int, error) {
	before := make([][]int, p.TaskCount())
	for _, pair := range p.Precedence {
		before[pair[1]] = append(before[pair[1]], pair[0])
	}
	order, err := dag.SortTopologically(before, strconv.Itoa)
	if err != nil {
		return nil, fmt.Errorf("precedence: %w", err)
	}
	return order, nil
}
