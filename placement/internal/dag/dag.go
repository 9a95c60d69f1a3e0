// Package dag orders the vertices of a directed graph.
package dag

import (
	"fmt"
	"slices"
	"strings"
)

const maxListedVertices = 12 // vertices of a cycle, in an error

// SortTopologically lists the vertices so that each comes after all that are before it, or else names a cycle.
func SortTopologically(before [][]int, name func(int) string) ([]int, error) {
	order, done, onPath := make([]int, 0, len(before)), make([]bool, len(before)), make([]bool, len(before))
	var path []int
	var visit func(v int) error
	visit = func(v int) error {
		if onPath[v] {
			return newCycleError(append(path[slices.Index(path, v):], v), name)
		} else if done[v] {
			return nil
		}
		path, onPath[v] = append(path, v), true
		for _, u := range before[v] {
			if err := visit(u); err != nil {
				return err
			}
		}
		path, onPath[v], done[v], order = path[:len(path)-1], false, true, append(order, v)
		return nil
	}
	for v := range before {
		if err := visit(v); err != nil {
			return nil, err
		}
	}
	return order, nil
}

func newCycleError(backwards []int, name func(int) string) error {
	var names []string
	for _, v := range slices.Backward(backwards) {
		names = append(names, name(v))
	}
	if len(names) > maxListedVertices {
		names = slices.Replace(names, maxListedVertices-2, len(names)-2, "...")
	}
	return fmt.Errorf("there is a cycle: %s", strings.Join(names, " -> "))
}
