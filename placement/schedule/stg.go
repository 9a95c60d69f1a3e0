package schedule

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/squall/placement/internal/input"
)

// An stgLine is the numbers on a line that has any.
type stgLine struct {
	number int
	values []float64
}

func (l stgLine) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
}

func parseSTGLines(text string) (lines []stgLine, err error) {
	number, values := 0, 0
	for written := range strings.Lines(text) {
		number++
		line := stgLine{number: number}
		written, _, _ = strings.Cut(written, "#")
		for word := range strings.FieldsSeq(written) {
			value, err := strconv.ParseFloat(word, 64)
			if err != nil {
				return nil, line.errorf("%.40q is not a number; numbers are set apart by spaces, and a comment starts with #", word)
			} else if err := input.CheckAmount(value); err != nil {
				return nil, line.errorf("%w", err)
			}
			values++
			if values > maxValues {
				return nil, line.errorf("over the limit of %d values", maxValues)
			}
			line.values = append(line.values, value)
		}
		if line.values != nil {
			lines = append(lines, line)
		}
		if len(lines) > 1+MaxTasks+MaxEdges {
			return nil, line.errorf("over the limit of %d tasks or %d edges", MaxTasks, MaxEdges)
		}
	}
	return lines, nil
}

// parseSTG reads the format of the Standard Task Graph Set. After the count of tasks, each has a line with
// its number, its time, how many it waits for, and those. With delays, each of those has a line of its own.
// The count leaves out the entry and the exit, which are tasks like any other here.
func parseSTG(text string) (*Graph, error) {
	lines, err := parseSTGLines(text)
	if err != nil {
		return nil, err
	} else if len(lines) == 0 {
		return nil, errors.New("there are only comments")
	}
	head := lines[0]
	count, err := input.ParseIndex(&head.values[0], MaxTasks-1, "counts of tasks")
	if len(head.values) != 1 || err != nil {
		return nil, head.errorf("must hold only the number of tasks, up to %d", MaxTasks-2)
	}
	g, tasks := &Graph{}, count+2
	for lines = lines[1:]; len(lines) > 0; {
		line, task := lines[0], len(g.Time)
		lines = lines[1:]
		if task == tasks {
			return nil, line.errorf("one task too many: line %d gives %d, besides the entry and the exit", head.number, count)
		} else if len(line.values) < 3 || line.values[0] != float64(task) {
			return nil, line.errorf("must start with the number %d, that task's time, and how many tasks it waits for", task)
		}
		var sources []stgLine
		for _, from := range line.values[3:] {
			sources = append(sources, stgLine{line.number, []float64{from, 0}})
		}
		for len(line.values) == 3 && len(lines) > 0 && len(lines[0].values) == 2 {
			sources, lines = append(sources, lines[0]), lines[1:]
		}
		if float64(len(sources)) != line.values[2] {
			return nil, line.errorf("task %d waits for %v tasks, but lists %d", task, line.values[2], len(sources))
		}
		for _, source := range sources {
			from, err := input.ParseIndex(&source.values[0], tasks, "tasks")
			if err != nil {
				return nil, source.errorf("%w", err)
			}
			g.Edges = append(g.Edges, Edge{from, task, source.values[1]})
		}
		g.Time = append(g.Time, line.values[1])
	}
	if len(g.Time) < tasks {
		return nil, head.errorf("%d tasks, the entry and the exit need %d entries, and the file ends after %d", count, tasks, len(g.Time))
	}
	return g, nil
}
