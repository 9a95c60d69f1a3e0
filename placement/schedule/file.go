package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/internal/dot"
	"example.com/squall/internal/suggest"
	"example.com/squall/placement/internal/input"
)

// maxValues bounds the numbers and lists of a file. It holds MaxTasks and MaxEdges in either format.
const maxValues = 10_000_000

// annotationKeys hold comments and known answers, which are no part of the graph.
var annotationKeys = []string{
	"note", "optimal_makespan", "optimal_makespan_duplication", "makespan_bound", "schedules",
	"start_all_remote", "start_bound", "start_slide_rule",
}

// ReadFile reads a valid graph, in the format that the file's ending names.
func ReadFile(path string) (g *Graph, err error) {
	text, err := input.ReadText(path)
	if err != nil {
		return nil, err
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".stg":
		g, err = parseSTG(string(text))
	case ".json":
		g, err = parseJSON(text)
	case ".dot", ".gv":
		var drawn *dot.Graph
		if drawn, err = dot.Parse(path, text); err != nil {
			return nil, err
		}
		g, err = fromDOT(drawn)
	default:
		err = errors.New("the name must end in .stg, .dot, .gv or .json, which tells the format")
	}
	if err == nil {
		g.Name, err = cmp.Or(g.Name, filepath.Base(path)), g.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

func parseJSON(text []byte) (g *Graph, err error) {
	var times []*float64
	var edges [][]*float64
	g = &Graph{}
	targets := map[string]any{"name": &g.Name, "time": &times, "edges": &edges}
	if err = input.DecodeObject(text, maxValues, targets, annotationKeys...); err != nil {
		return nil, err
	} else if len(times) == 0 {
		return nil, errors.New(`time is missing: the time of each task, as in "time": [4, 3, 7]`)
	}
	for task, time := range times {
		if time == nil {
			return nil, fmt.Errorf("time[%d]: must be a number", task)
		}
		g.Time = append(g.Time, *time)
	}
	for i, row := range edges {
		if len(row) == 2 {
			row = append(row, new(0.0))
		} else if len(row) != 3 || row[2] == nil {
			return nil, fmt.Errorf("edges[%d]: write [from, to, delay], with three numbers", i)
		}
		from, errFrom := input.ParseIndex(row[0], len(times), "tasks")
		to, errTo := input.ParseIndex(row[1], len(times), "tasks")
		if err := cmp.Or(errFrom, errTo); err != nil {
			return nil, fmt.Errorf("edges[%d]: %w", i, err)
		}
		g.Edges = append(g.Edges, Edge{from, to, *row[2]})
	}
	return g, nil
}

// Write writes the graph as JSON, with its tasks by number.
func (g *Graph) Write(w io.Writer) error {
	edges := make([][3]float64, len(g.Edges))
	for i, e := range g.Edges {
		edges[i] = [3]float64{float64(e.From), float64(e.To), e.Delay}
	}
	return json.NewEncoder(w).Encode(struct {
		Name  string       `json:"name"`
		Time  []float64    `json:"time"`
		Edges [][3]float64 `json:"edges"`
	}{g.Name, g.Time, edges})
}

func fromDOT(drawn *dot.Graph) (g *Graph, err error) {
	g = &Graph{Name: drawn.Name, Names: drawn.Names()}
	for _, v := range drawn.Vertices {
		time, found, err := parseNumericAttribute(v.Attrs, "time", "weight", "cost", "size")
		if err != nil {
			return nil, fmt.Errorf("task %s: %w", v.Name, err)
		} else if !found {
			return nil, fmt.Errorf("task %s has no time; write %q [time=3], or node [time=1] first for all", v.Name, v.Name)
		}
		g.Time = append(g.Time, time)
	}
	for _, e := range drawn.Edges {
		name := g.Names[e.From] + " -> " + g.Names[e.To]
		delay, found, err := parseNumericAttribute(e.Attrs, "delay", "time", "weight", "cost", "size")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		} else if e.Bidirectional {
			return nil, fmt.Errorf("%s goes both ways; a task graph is a digraph", name)
		}
		if key := findPossibleDelay(e.Attrs); !found && key != "" {
			return nil, fmt.Errorf("%s has %s=%s but no delay; write [delay=%[3]s], or [delay=0] if it has none", name, key, e.Attrs[key])
		}
		g.Edges = append(g.Edges, Edge{e.From, e.To, delay})
	}
	return g, nil
}

// numericStyleAttributes are the edge attributes of Graphviz that may be numbers and only affect the drawing.
var numericStyleAttributes = []string{
	"arrowsize", "color", "constraint", "decorate", "fillcolor", "fontcolor", "fontsize", "headclip", "id", "labelangle",
	"labeldistance", "labelfloat", "labelfontcolor", "labelfontsize", "layer", "len", "minlen", "nojustify", "penwidth",
	"samehead", "sametail", "showboxes", "tailclip",
}

// findPossibleDelay returns the first attribute whose value is a number that may be meant as the delay, such as label=7 or latency=7.
func findPossibleDelay(attrs dot.Attrs) string {
	for _, key := range slices.Sorted(maps.Keys(attrs)) {
		_, err := strconv.ParseFloat(strings.TrimSpace(attrs[key]), 64)
		if err == nil && !slices.Contains(numericStyleAttributes, key) {
			return key
		}
	}
	return ""
}

// parseNumericAttribute returns the number under the first of the keys that is there. If none is, it refuses one that is misspelt.
func parseNumericAttribute(attrs dot.Attrs, keys ...string) (value float64, found bool, err error) {
	for _, key := range keys {
		if text, found := attrs[key]; found {
			if value, err = strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil {
				err = fmt.Errorf("%s=%q is not a number, such as 2.5", key, text)
			}
			return value, true, err
		}
	}
	for _, typed := range slices.Sorted(maps.Keys(attrs)) {
		if i := slices.IndexFunc(keys, func(key string) bool { return suggest.IsTypo(typed, key) }); i >= 0 {
			return 0, false, suggest.NewUnknownNameError("attribute", typed, keys[i:i+1])
		}
	}
	return 0, false, nil
}
