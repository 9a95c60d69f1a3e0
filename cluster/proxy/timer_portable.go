//go:build !linux || portable

package proxy

import (
	"time"

	"example.com/squall/nemesis"
)

type preciseTimer struct {
	timer  *time.Timer
	closed chan struct{}
}

func newPreciseTimer() (*preciseTimer, error) {
	return &preciseTimer{time.NewTimer(nemesis.Forever), make(chan struct{})}, nil
}

func (a *preciseTimer) set(after time.Duration) { a.timer.Reset(after) }

func (a *preciseTimer) wait() bool {
	select {
	case <-a.timer.C:
		return true
	case <-a.closed:
		return false
	}
}

func (a *preciseTimer) close() { close(a.closed) }
