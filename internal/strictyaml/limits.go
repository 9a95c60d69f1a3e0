package strictyaml

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v4"
)

const (
	// maxValues counts keys too. Each costs the parser about 200 bytes.
	maxValues = 5_000_000
	// maxAliasedBytes bounds the text that aliases stand for, in all.
	maxAliasedBytes = 4 << 20
)

// checkValueCount comes before parsing. It counts the signs that announce a key or a value.
func checkValueCount(data []byte) error {
	values := 0
	for i, c := range data {
		switch c {
		case ',', ';', '[', '{':
			values++
		case '-', ':', '?':
			if i+1 == len(data) || data[i+1] <= ' ' {
				values++
			}
		}
		if values > maxValues {
			return &Error{Line: 1 + bytes.Count(data[:i], []byte("\n")), Err: fmt.Errorf("over the limit of %d keys and values", maxValues)}
		}
	}
	return nil
}

// checkAliases refuses a document whose aliases multiply it, or stand for a value that holds them.
func checkAliases(document *yaml.Node) (err error) {
	sizes, aliased := map[*yaml.Node]int{}, 0 // of each anchor whose value has ended
	var measure func(n *yaml.Node) int
	measure = func(n *yaml.Node) int {
		if n.Kind == yaml.AliasNode {
			size, ended := sizes[n.Alias]
			aliased += size
			if err == nil && (!ended || aliased > maxAliasedBytes) {
				err = &Error{Line: n.Line, Err: fmt.Errorf("aliases stand for text over the limit of %d MiB", maxAliasedBytes>>20)}
			}
			return size
		}
		size := len(n.Value) + 1
		for i := 0; i < len(n.Content) && err == nil; i++ {
			size += measure(n.Content[i])
		}
		if n.Anchor != "" {
			sizes[n] = size
		}
		return size
	}
	measure(document)
	return err
}
