//go:build !linux

package docker

import (
	"os"

	"example.com/squall/cluster"
)

// Serve implements [cluster.Runtime]. Only a binary for Linux runs in a container.
func (Runtime) Serve(func(recipe []byte) (*cluster.Spec, error)) {}

func lockFile(*os.File) {}
