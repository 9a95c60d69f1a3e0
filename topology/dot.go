package topology

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/squall/internal/dot"
)

// maxVertices is above what any runtime hosts.
const maxVertices = 10_000

// IsFile reports whether the shape is the path of a DOT file.
func (s Shape) IsFile() bool { return strings.ContainsAny(string(s), `./\`) }

// ResolvePath returns the shape with a relative path made to start from dir.
func (s Shape) ResolvePath(dir string) Shape {
	if !s.IsFile() || filepath.IsAbs(string(s)) {
		return s
	}
	return Shape(filepath.Join(dir, string(s)))
}

// Load returns the links of the DOT file that the shape names. Any other shape is only cleaned.
func (s Shape) Load() (Shape, error) {
	if !s.IsFile() {
		return s.Normalize(), nil
	}
	g, names, err := ReadFile(string(s))
	if err != nil {
		return "", err
	}
	if apart := g.FindDisconnectedNodes(); len(apart) > 0 {
		return "", fmt.Errorf("%s: the graph is not connected: no path joins %q to %q", s, names[apart[0]], names[0])
	}
	return g.ToShape(), nil
}

// ReadFile returns the graph of a DOT file, and the name that each node has there.
//
// Vertices that are named n0, n1 and so on, or 0, 1 and so on, with no gap,
// keep their numbers. Others are numbered in the order of their first mention.
func ReadFile(path string) (g Graph, names []string, err error) {
	file, err := dot.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return g, nil, fmt.Errorf("there is no file %s", path)
	case err != nil:
		return g, nil, err
	case len(file.Vertices) > maxVertices:
		return g, nil, fmt.Errorf("%s: there are %d vertices, over the limit of %d", path, len(file.Vertices), maxVertices)
	}
	ids := assignNodeIDs(file.Names())
	g.peers, names = make([][]ID, len(ids)), make([]string, len(ids))
	for i, id := range ids {
		names[id] = file.Vertices[i].Name
	}
	for _, arc := range file.ListArcs() {
		if arc.From != arc.To {
			g.addLink(ids[arc.From], ids[arc.To])
		}
	}
	return g, names, nil
}

func assignNodeIDs(names []string) []ID {
	ids, inOrder := make([]ID, len(names)), Nodes(len(names))
	for i, name := range names {
		if ids[i].UnmarshalText([]byte(name)) != nil {
			return inOrder
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(ids)), inOrder) {
		return inOrder
	}
	return ids
}
