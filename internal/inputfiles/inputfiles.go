// Package inputfiles records the files that this process takes as input, so that no output replaces one.
package inputfiles

import (
	"os"
	"sync"
)

var recordedPaths sync.Map

// Record marks paths as inputs. They need not exist.
func Record(paths ...string) {
	for _, path := range paths {
		recordedPaths.Store(path, nil)
	}
}

// Find returns the input that is the same regular file as outputPath, also through a symbolic or hard link.
func Find(outputPath string) (inputPath string, found bool) {
	output, err := os.Stat(outputPath)
	if err != nil || !output.Mode().IsRegular() {
		return "", false
	}
	for key := range recordedPaths.Range {
		path := key.(string)
		if input, err := os.Stat(path); err == nil && os.SameFile(input, output) {
			return path, true
		}
	}
	return "", false
}
