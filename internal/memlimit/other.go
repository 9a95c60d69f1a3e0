//go:build !linux

package memlimit

import (
	"context"
	"errors"
	"io"
)

func readAllocationLimits() []Limit { return nil }

func readResidentLimits() []Limit { return nil }

// Supervise needs Linux.
func Supervise(context.Context, io.Writer) (exitCode int, err error) { return 0, errors.ErrUnsupported }
