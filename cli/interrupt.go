package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"example.com/squall/internal/atomicfile"
)

// duplicateSignalWindow is how long after the first signal another counts as a copy of it.
// timeout(1) signals the process and then its group, and wrappers forward a Ctrl-C that the terminal also delivers.
const duplicateSignalWindow = time.Second

// shutdownTimeouts has, by name, how long a command that records no run may go on after the first signal.
// Those with 0 do not watch their context. Check and detect do, except while they wait for input.
var shutdownTimeouts = map[string]time.Duration{
	"diff": 0, "export": 0, "fit": 0, "inputgen": 0, "list": 0,
	"check": 5 * time.Second, "detect": 5 * time.Second,
}

// handleInterrupts returns a context that the first SIGINT or SIGTERM cancels, so that the command stores
// what it has. A signal after [duplicateSignalWindow] ends the process at once.
func (a *app) handleInterrupts() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		first := <-signals
		cancel()
		received := a.waitForForcedExit(first, signals)
		atomicfile.RemoveTemporaryFiles()
		a.releaseOutputDirectory()
		signal.Stop(signals)
		exitBySignal(received.(syscall.Signal))
	}()
	return ctx
}

// waitForForcedExit returns, with the signal to die of, once the command may no longer finish by itself.
func (a *app) waitForForcedExit(first os.Signal, signals <-chan os.Signal) os.Signal {
	firstTime := time.Now()
	var deadline <-chan time.Time
	if timeout := a.shutdownTimeout.Load(); timeout != nil {
		deadline = time.After(*timeout)
	}
	for {
		select {
		case <-deadline:
			return first
		case repeated := <-signals:
			if time.Since(firstTime) >= duplicateSignalWindow {
				return repeated
			}
		}
	}
}

// exitBySignal raises the signal again, since a shell stops its script only if the command died of it.
func exitBySignal(received syscall.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(received) == nil {
		time.Sleep(100 * time.Millisecond) // Delivery is asynchronous, and a background job ignores SIGINT.
	}
	os.Exit(128 + int(received))
}
