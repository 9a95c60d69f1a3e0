package assign

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"example.com/squall/placement/internal/input"
)

// maxValues bounds the numbers and lists of a file. It holds maxCells of exec.
const maxValues = 25_000_000

// annotationKeys hold comments and known answers, which are no part of the problem.
var annotationKeys = []string{
	"note", "optimal_cost", "optimal_assignment", "optimal_count", "optimal_cost_all_used", "feasible_assignments", "evaluations",
}

// A row is a list of numbers in a file, where null stands for infinity.
type row []*float64

func (r row) toNumbers() (numbers []float64) {
	if r != nil {
		numbers = make([]float64, len(r))
	}
	for i, number := range r {
		numbers[i] = *cmp.Or(number, &infinity)
	}
	return numbers
}

func newRow(numbers []float64) (r row) {
	for i := range numbers {
		r = append(r, nil)
		if numbers[i] != infinity {
			r[i] = &numbers[i]
		}
	}
	return r
}

func mapSlice[From, To any](list []From, f func(From) To) (result []To) {
	for _, item := range list {
		result = append(result, f(item))
	}
	return result
}

type problemFile struct {
	Name       string `json:"name"`
	Exec       []row  `json:"exec"`
	Comm       []row  `json:"comm,omitempty"`
	Distance   []row  `json:"distance,omitempty"`
	Memory     row    `json:"memory,omitempty"`
	Capacity   row    `json:"capacity,omitempty"`
	Deadline   row    `json:"deadline,omitempty"`
	Exclusive  []row  `json:"exclusive,omitempty"`
	Precedence []row  `json:"precedence,omitempty"`

	// These are folded into Exec and Distance.
	pinned, forbidden []row
	weight            *float64
}

// ReadFile reads a valid problem from a JSON file.
func ReadFile(path string) (*Problem, error) {
	text, err := input.ReadText(path)
	if err != nil {
		return nil, err
	}
	p, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p.Name = cmp.Or(p.Name, filepath.Base(path))
	return p, nil
}

// Parse reads a valid problem from JSON.
func Parse(text []byte) (*Problem, error) {
	var f problemFile
	err := input.DecodeObject(text, maxValues, map[string]any{
		"name": &f.Name, "exec": &f.Exec, "comm": &f.Comm, "distance": &f.Distance, "memory": &f.Memory, "capacity": &f.Capacity,
		"deadline": &f.Deadline, "exclusive": &f.Exclusive, "precedence": &f.Precedence,
		"pinned": &f.pinned, "forbidden": &f.forbidden, "weight": &f.weight,
	}, annotationKeys...)
	if err != nil {
		return nil, err
	}
	return f.toProblem()
}

func (f *problemFile) toProblem() (p *Problem, err error) {
	p = &Problem{
		Name: f.Name, Exec: mapSlice(f.Exec, row.toNumbers), Distance: mapSlice(f.Distance, row.toNumbers),
		Memory: f.Memory.toNumbers(), Capacity: f.Capacity.toNumbers(), Deadline: f.Deadline.toNumbers(),
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if f.weight != nil {
		if err := p.scaleCommunication(*f.weight); err != nil {
			return nil, fmt.Errorf("weight: %w", err)
		}
	}
	if p.Comm, err = f.parseLinks(); err != nil {
		return nil, err
	}
	if p.Exclusive, err = parseIndexPairs("exclusive", f.Exclusive, p.TaskCount(), p.TaskCount(), "task", 2); err != nil {
		return nil, err
	}
	if p.Precedence, err = parseIndexPairs("precedence", f.Precedence, p.TaskCount(), p.TaskCount(), "task", 2); err != nil {
		return nil, err
	}
	pins, err := parseIndexPairs("pinned", f.pinned, p.TaskCount(), p.ProcessorCount(), "processor", 2)
	if err != nil {
		return nil, err
	}
	for _, pin := range pins {
		for k := range p.ProcessorCount() {
			if k != pin[1] {
				p.Exec[pin[0]][k] = infinity
			}
		}
	}
	forbidden, err := parseIndexPairs("forbidden", f.forbidden, p.TaskCount(), p.ProcessorCount(), "processor", 2)
	if err != nil {
		return nil, err
	}
	for _, place := range forbidden {
		p.Exec[place[0]][place[1]] = infinity
	}
	return p, p.Validate()
}

// scaleCommunication multiplies the cost of all communication.
func (p *Problem) scaleCommunication(weight float64) error {
	weighted := newMatrix(p.ProcessorCount(), p.ProcessorCount())
	for k := range weighted {
		for l := range weighted {
			if p.Distance != nil && p.Distance[k][l] == infinity {
				weighted[k][l] = infinity
			} else {
				weighted[k][l] = p.computeLinkCost(weight, k, l)
			}
		}
	}
	p.Distance = weighted
	return input.CheckAmount(weight)
}

func (f *problemFile) parseLinks() ([]Link, error) {
	ends, err := parseIndexPairs("comm", f.Comm, len(f.Exec), len(f.Exec), "task", 3)
	if err != nil {
		return nil, err
	}
	links := make([]Link, len(ends))
	for i, pair := range ends {
		links[i] = Link{pair[0], pair[1], *cmp.Or(f.Comm[i][2], &infinity)}
	}
	return links, nil
}

// parseIndexPairs reads the two indices that start each row: a task, and a task or a processor.
func parseIndexPairs(name string, rows []row, tasks, seconds int, second string, length int) (list [][2]int, err error) {
	for i, r := range rows {
		if len(r) != length {
			return nil, fmt.Errorf("%s[%d] has a length of %d; write [task, %s%s]", name, i, len(r), second, map[int]string{3: ", volume"}[length])
		}
		a, errA := input.ParseIndex(r[0], tasks, "tasks")
		b, errB := input.ParseIndex(r[1], seconds, second+"s")
		if errors.Join(errA, errB) != nil {
			return nil, fmt.Errorf("%s[%d]: %w", name, i, cmp.Or(errA, errB))
		}
		list = append(list, [2]int{a, b})
	}
	return list, nil
}

// Write writes the problem as [Parse] reads it.
func (p *Problem) Write(w io.Writer) error {
	pair := func(pair [2]int) row { return newRow([]float64{float64(pair[0]), float64(pair[1])}) }
	return json.NewEncoder(w).Encode(problemFile{
		Name: p.Name, Exec: mapSlice(p.Exec, newRow), Distance: mapSlice(p.Distance, newRow),
		Comm:   mapSlice(p.Comm, func(l Link) row { return newRow([]float64{float64(l.A), float64(l.B), l.Volume}) }),
		Memory: newRow(p.Memory), Capacity: newRow(p.Capacity), Deadline: newRow(p.Deadline),
		Exclusive: mapSlice(p.Exclusive, pair), Precedence: mapSlice(p.Precedence, pair),
	})
}
