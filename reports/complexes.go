package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/squall/placement/complexes"
	"example.com/squall/topology"
)

// Complexes is the answer of a search for complexes in the graph of a file.
type Complexes struct {
	File    string
	Method  complexes.Method
	Problem complexes.Problem
	complexes.Result
	DiagramPath string // the path of its picture, if that was saved
}

func (c *Complexes) getCarriers() []complexes.ID {
	if c.Placement.Medium == nil {
		return nil
	}
	return c.Placement.Medium.Carriers
}

func (c *Complexes) getLinks() []complexes.Link {
	if c.Placement.Medium == nil {
		return nil
	}
	return c.Placement.Medium.Links
}

// listIndirectPaths returns the paths of C1 that are no plain arcs.
func listIndirectPaths(c complexes.Complex) []complexes.Path {
	return slices.DeleteFunc(slices.Clone(c.Paths), func(p complexes.Path) bool { return len(p.Inner()) == 0 })
}

func (c *Complexes) toVertexNames(ids []complexes.ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = c.Problem.VertexName(id)
	}
	return names
}

func (c *Complexes) toNamedPaths(paths []complexes.Path) [][]string {
	named := make([][]string, len(paths))
	for i, path := range paths {
		named[i] = c.toVertexNames(path)
	}
	return named
}

// WriteText writes the answer for a terminal, with every path. Program is how this one was started.
func (c *Complexes) WriteText(w io.Writer, program string) error {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	switch {
	case c.UndecidedReason != "" && c.Placement != nil:
		line("UNKNOWN: %s.\nThese are the best that were found, and they are valid.", c.UndecidedReason)
	case c.UndecidedReason != "":
		line("UNKNOWN: %s.", c.UndecidedReason)
	case c.Placement == nil:
		line("INFEASIBLE: %s.", strings.Join(c.InfeasibilityReasons, ";\n  "))
	default:
		line("FEASIBLE: these are the greatest tolerances in the ranges, and the validator accepts every path.")
	}
	if c.Placement != nil {
		c.describePlacement(line)
		line("")
		if c.DiagramPath != "" {
			line("Drawing: %s", c.DiagramPath)
		}
		if len(c.Problem.Graph.FindDisconnectedNodes()) == 0 && (len(c.Problem.Want) == 1 || c.Problem.Between != nil) {
			line("Run:     %s", c.formatRunCommand(program))
			if numbering := c.describeNumbering(); numbering != "" {
				line("         There %s.", numbering)
			}
		}
	}
	_, err := io.WriteString(w, Sanitize(text.String()))
	return err
}

func (c *Complexes) describePlacement(line func(string, ...any)) {
	list := func(ids []complexes.ID) string {
		if len(ids) == 0 {
			return "none"
		}
		return strings.Join(c.toVertexNames(ids), ", ")
	}
	paths := func(paths []complexes.Path) string {
		var texts []string
		for _, path := range c.toNamedPaths(paths) {
			texts = append(texts, strings.Join(path, " -> "))
		}
		return strings.Join(texts, ", ")
	}
	for i, group := range c.Placement.Complexes {
		line("\nComplex %d, m = %d\n  main    %s\n  relays  %s", i+1, group.M, list(group.Main), list(group.RelayIDs()))
		if around := listIndirectPaths(group); len(around) > 0 {
			line("  C1      %s; the other pairs have arcs", paths(around))
		} else {
			line("  C1      every pair has an arc")
		}
		for _, relay := range group.Relays {
			line("  C2      %s\n  C3      %s", paths(relay.Out), paths(relay.In))
		}
	}
	if medium := c.Placement.Medium; medium != nil {
		line("\nLinks, b = %d\n  carriers  %s", medium.B, list(medium.Carriers))
	}
	for _, link := range c.getLinks() {
		line("  From complex %d to complex %d", link.From+1, link.To+1)
		for _, entry := range link.Entries {
			line("    entry    %s", paths(entry.In))
		}
		for _, gateway := range link.Gateways {
			line("    gateway  %s", paths(gateway.In))
		}
	}
}

// formatRunCommand returns the line that runs agreement on exactly these complexes.
func (c *Complexes) formatRunCommand(program string) string {
	var want []string
	for _, group := range c.Placement.Complexes {
		want = append(want, fmt.Sprint(group.M))
	}
	chaos, beside := strings.CutSuffix(program, "bench")
	if !beside {
		chaos = ""
	}
	file := c.File
	if !topology.Shape(file).IsFile() {
		file = "./" + file
	}
	words := []string{chaos + "chaos", "run", "agree/complex", "--topology", file, "--set", "want=" + strings.Join(want, ",")}
	if medium := c.Placement.Medium; medium != nil {
		words[2] = "agree/multi-complex"
		words = append(words, "--set", fmt.Sprint("between=", medium.B))
	}
	return formatShellCommand(append(words, "--set", fmt.Sprint("layout=", complexes.BuildMaximalLayout(c.Problem, c.Placement)))...)
}

// describeNumbering says which node of a run each vertex is, or "" if its name says so.
func (c *Complexes) describeNumbering() string {
	var pairs []string
	for _, id := range topology.Nodes(c.Problem.Graph.Size()) {
		if name := c.Problem.VertexName(id); name != id.String() && "n"+name != id.String() {
			pairs = append(pairs, fmt.Sprintf("%v is %s", id, name))
		}
	}
	return strings.Join(pairs, ", ")
}

// WriteJSON writes the answer as one line. Vertices are given by their names, and complexes are counted from 0.
func (c *Complexes) WriteJSON(w io.Writer) error {
	type fan struct {
		Vertex string     `json:"vertex"`
		Out    [][]string `json:"out,omitempty"`
		In     [][]string `json:"in"`
	}
	type group struct {
		M          int        `json:"m"`
		Main       []string   `json:"main"`
		Relays     []string   `json:"relays"`
		Paths      [][]string `json:"paths"`
		RelayPaths []fan      `json:"relay_paths"`
	}
	type link struct {
		From     int   `json:"from"`
		To       int   `json:"to"`
		Entries  []fan `json:"entries"`
		Gateways []fan `json:"gateways"`
	}
	type medium struct {
		B        int      `json:"b"`
		Carriers []string `json:"carriers"`
		Links    []link   `json:"links"`
	}
	answer := struct {
		Method    complexes.Method `json:"method"`
		Feasible  *bool            `json:"feasible"` // null if that is not known
		Unknown   string           `json:"unknown,omitempty"`
		Complexes []group          `json:"complexes"`
		Between   *medium          `json:"between,omitempty"`
		Lacking   []string         `json:"lacking,omitempty"`
		Steps     int              `json:"steps"`
		Drawing   string           `json:"drawing,omitempty"`
	}{Method: c.Method, Unknown: c.UndecidedReason, Complexes: []group{}, Lacking: c.InfeasibilityReasons, Steps: c.StepCount, Drawing: c.DiagramPath}
	if c.Placement != nil || c.UndecidedReason == "" {
		answer.Feasible = new(c.Placement != nil)
	}
	if c.Placement == nil {
		return WriteJSONLines(w, answer)
	}
	for _, found := range c.Placement.Complexes {
		one := group{found.M, c.toVertexNames(found.Main), c.toVertexNames(found.RelayIDs()), c.toNamedPaths(listIndirectPaths(found)), []fan{}}
		for _, relay := range found.Relays {
			one.RelayPaths = append(one.RelayPaths, fan{c.Problem.VertexName(relay.ID), c.toNamedPaths(relay.Out), c.toNamedPaths(relay.In)})
		}
		answer.Complexes = append(answer.Complexes, one)
	}
	fans := func(found []complexes.Fan) []fan {
		named := make([]fan, len(found))
		for i, f := range found {
			named[i] = fan{Vertex: c.Problem.VertexName(f.ID), In: c.toNamedPaths(f.In)}
		}
		return named
	}
	if found := c.Placement.Medium; found != nil {
		answer.Between = &medium{B: found.B, Carriers: c.toVertexNames(found.Carriers)}
		for _, l := range found.Links {
			answer.Between.Links = append(answer.Between.Links, link{l.From, l.To, fans(l.Entries), fans(l.Gateways)})
		}
	}
	return WriteJSONLines(w, answer)
}
