package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/squall/harness"
	"example.com/squall/internal/dirlock"
)

// A reservation keeps other commands out of an output directory until this one exits.
type reservation struct {
	lock *dirlock.Lock
	// createdDirectories lists those that did not exist before, innermost first.
	createdDirectories []string
}

// reserveOutputDirectory creates and locks directory, which must be new or empty.
func (a *app) reserveOutputDirectory(directory string) error {
	if err := harness.CheckOutputDirectory(directory); err != nil {
		return err
	}
	createdDirectories := listMissingDirectories(directory)
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	lock, err := dirlock.TryAcquire(directory)
	if errors.Is(err, dirlock.ErrLocked) {
		return fmt.Errorf("%s is %w; give each its own output directory", directory, err)
	} else if err != nil {
		return fmt.Errorf("cannot reserve %s: %w", directory, err)
	}
	a.reservation.Store(&reservation{lock, createdDirectories})
	// Another command may have filled the directory and exited since the first check.
	return harness.CheckOutputDirectory(directory)
}

// releaseOutputDirectory unlocks the directory, and removes it if it was created and is still empty.
func (a *app) releaseOutputDirectory() {
	held := a.reservation.Swap(nil)
	if held == nil {
		return
	}
	held.lock.Release()
	for _, directory := range held.createdDirectories {
		_ = os.Remove(directory) // This fails unless it is empty.
	}
}

func listMissingDirectories(directory string) (missing []string) {
	for path := filepath.Clean(directory); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, path)
	}
	return missing
}
