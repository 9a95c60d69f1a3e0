package dot

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot/ast"
)

type flattener struct {
	Graph
	index           map[string]int // of each vertex
	strictEdgeIndex map[[2]int]int // the index of each edge, in a strict graph
	hasTooManyEdges bool           // an edge was over the limit
	attrCount       int            // how many have been stored

	subgraphs     map[string]*subgraph // by name
	expandedCount int                  // how many vertices were copied from earlier statements of subgraphs
}

// A subgraph accumulates the statements that have its name, which DOT treats as one subgraph.
type subgraph struct {
	members  map[int]bool
	defaults []*ast.AttrStmt // they apply to its later statements too
}

// A scope holds the defaults, which last to the end of their braces.
type scope struct{ graph, vertex, edge Attrs }

func flattenGraph(tree *ast.Graph) (*Graph, error) {
	f := flattener{Name: unquote(tree.ID), Directed: tree.Directed, index: map[string]int{}, subgraphs: map[string]*subgraph{}}
	if tree.Strict {
		f.strictEdgeIndex = map[[2]int]int{}
	}
	var outermost scope
	f.applyStatements(tree.Stmts, &outermost)
	f.Attrs = outermost.graph
	switch {
	case f.hasTooManyEdges:
		return nil, errTooManyEdges
	case f.expandedCount > maxAttrs:
		return nil, fmt.Errorf("over the limit of %d vertices in subgraphs that are named again", maxAttrs)
	case f.attrCount > maxAttrs:
		return nil, fmt.Errorf("over the limit of %d attributes, defaults included", maxAttrs)
	case len(f.Vertices) == 0:
		return nil, errors.New("the graph has no vertex")
	default:
		return &f.Graph, f.checkDirections()
	}
}

// checkDirections refuses an edge that is written in one direction and drawn in another, as either may be meant.
func (f *flattener) checkDirections() error {
	for _, edge := range f.Edges {
		direction := strings.ToLower(edge.Attrs["dir"])
		if direction == "back" || direction == "forward" && !f.Directed {
			return fmt.Errorf("the edge between %.40q and %.40q has dir=%s, so its direction is ambiguous; write it as \"from -> to\" in a digraph",
				f.Vertices[edge.From].Name, f.Vertices[edge.To].Name, direction)
		}
	}
	return nil
}

// applyStatements returns the vertices that they mention, perhaps with repeats.
func (f *flattener) applyStatements(list []ast.Stmt, in *scope) (mentioned []int) {
	for _, statement := range list {
		switch s := statement.(type) {
		case *ast.NodeStmt:
			v := f.resolveVertices(s.Node, in)[0]
			f.Vertices[v].Attrs = f.mergeAttrs(f.Vertices[v].Attrs, s.Attrs...)
			mentioned = append(mentioned, v)
		case *ast.EdgeStmt:
			mentioned = append(mentioned, f.addEdgeChain(s, in)...)
		case *ast.Subgraph:
			mentioned = append(mentioned, f.addSubgraph(s, in)...)
		case *ast.Attr:
			in.graph = f.mergeAttrs(in.graph, s)
		case *ast.AttrStmt:
			f.setDefaults(s, in)
		}
	}
	return mentioned
}

func (f *flattener) setDefaults(statement *ast.AttrStmt, in *scope) {
	defaults := [...]*Attrs{ast.GraphKind: &in.graph, ast.NodeKind: &in.vertex, ast.EdgeKind: &in.edge}[statement.Kind]
	*defaults = f.mergeAttrs(*defaults, statement.Attrs...)
}

// addSubgraph applies a subgraph statement, and returns the subgraph's vertices, including those of earlier statements with its name.
func (f *flattener) addSubgraph(statement *ast.Subgraph, parent *scope) []int {
	inner := *parent
	if statement.ID == "" {
		return f.applyStatements(statement.Stmts, &inner)
	}
	name := unquote(statement.ID)
	named := f.subgraphs[name]
	if named == nil {
		named = &subgraph{members: map[int]bool{}}
		f.subgraphs[name] = named
	}
	f.expandedCount += len(named.members) + len(named.defaults)
	if f.expandedCount > maxAttrs {
		return nil
	}
	for _, defaults := range named.defaults {
		f.setDefaults(defaults, &inner)
	}
	for _, vertex := range f.applyStatements(statement.Stmts, &inner) {
		named.members[vertex] = true
	}
	for _, child := range statement.Stmts {
		if defaults, ok := child.(*ast.AttrStmt); ok {
			named.defaults = append(named.defaults, defaults)
		}
	}
	return slices.Collect(maps.Keys(named.members))
}

// resolveVertices returns the one vertex, or those of a subgraph, that an end of an edge stands for.
func (f *flattener) resolveVertices(end ast.Vertex, in *scope) []int {
	if statement, ok := end.(*ast.Subgraph); ok {
		return slices.Compact(slices.Sorted(slices.Values(f.addSubgraph(statement, in))))
	}
	name := unquote(end.(*ast.Node).ID)
	v, known := f.index[name]
	if !known {
		v, f.index[name] = len(f.Vertices), len(f.Vertices)
		f.Vertices = append(f.Vertices, Vertex{name, in.vertex})
	}
	return []int{v}
}

// addEdgeChain adds the edges of a statement such as a -> {b c} -> d.
func (f *flattener) addEdgeChain(s *ast.EdgeStmt, in *scope) (mentioned []int) {
	attrs, tails := f.mergeAttrs(in.edge, s.Attrs...), f.resolveVertices(s.From, in)
	mentioned = slices.Clone(tails)
	dir := strings.ToLower(attrs["dir"])
	for link := s.To; link != nil; link = link.To {
		heads := f.resolveVertices(link.Vertex, in)
		f.hasTooManyEdges = f.hasTooManyEdges || len(f.Edges)+len(tails)*len(heads) > maxEdges
		if f.hasTooManyEdges {
			return nil
		}
		for _, tail := range tails {
			for _, head := range heads {
				f.addEdge(Edge{tail, head, !link.Directed || dir == "both" || dir == "none", attrs}, s.Attrs)
			}
		}
		mentioned, tails = append(mentioned, heads...), heads
	}
	return mentioned
}

func (f *flattener) addEdge(e Edge, written []*ast.Attr) {
	ends := [2]int{e.From, e.To}
	if !f.Directed {
		slices.Sort(ends[:])
	}
	if i, repeated := f.strictEdgeIndex[ends]; repeated {
		f.Edges[i].Attrs, f.Edges[i].Bidirectional = f.mergeAttrs(f.Edges[i].Attrs, written...), f.Edges[i].Bidirectional || e.Bidirectional
		return
	}
	if f.strictEdgeIndex != nil {
		f.strictEdgeIndex[ends] = len(f.Edges)
	}
	f.Edges = append(f.Edges, e)
}

// mergeAttrs leaves a as it is, since others may share it.
func (f *flattener) mergeAttrs(a Attrs, more ...*ast.Attr) Attrs {
	if len(more) == 0 {
		return a
	}
	f.attrCount += len(a) + len(more)
	if f.attrCount > maxAttrs {
		return a
	}
	merged := make(Attrs, len(a)+len(more))
	maps.Copy(merged, a)
	for _, attr := range more {
		merged[strings.ToLower(unquote(attr.Key))] = unquote(attr.Val)
	}
	return merged
}

// unquote knows DOT's one escape.
func unquote(id string) string {
	switch {
	case strings.HasPrefix(id, `"`):
		return strings.ReplaceAll(id[1:len(id)-1], `\"`, `"`)
	case strings.HasPrefix(id, "<"):
		return id[1 : len(id)-1]
	default:
		return id
	}
}
