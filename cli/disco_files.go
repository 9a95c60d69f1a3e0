package cli

import (
	"fmt"
	"os"
	"path/filepath"
)

// sortFiles chooses the output files of "disco sort".
type sortFiles struct {
	directory string
	// batch gives each input its own output. Otherwise every result goes to output.txt.
	batch bool
	// inputs and outputs are those of the batch so far.
	inputs, outputs []string
}

// assignOutput returns the path for the result of input, or an error if one file would be both an input and an output.
func (f *sortFiles) assignOutput(input string) (string, error) {
	if !f.batch {
		f.inputs, f.outputs = nil, nil
	}
	output := filepath.Join(f.directory, "output.txt")
	if len(f.outputs) > 0 {
		output = filepath.Join(f.directory, fmt.Sprintf("output-%d.txt", len(f.outputs)+1))
	}
	f.inputs = append(f.inputs, input)
	f.outputs = append(f.outputs, output)
	for i := range f.inputs {
		for _, pair := range [][2]string{{input, f.outputs[i]}, {f.inputs[i], output}} {
			if isSameRegularFile(pair[0], pair[1]) {
				return "", fmt.Errorf("the input %s is also the output %s; rename it, or name another directory with --out", pair[0], pair[1])
			}
		}
	}
	return output, nil
}

func isSameRegularFile(firstPath, secondPath string) bool {
	first, firstErr := os.Stat(firstPath)
	second, secondErr := os.Stat(secondPath)
	return firstErr == nil && secondErr == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}
