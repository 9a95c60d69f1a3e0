// Package dirlock gives one process at a time the use of a directory.
package dirlock

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// FileName is the name of the lock file. A killed process leaves the file behind, unlocked.
// The directory itself is not locked, since on NFS that would not exclude other machines.
const FileName = ".squall.lock"

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("in use by another command")

// A Lock is an exclusive lock on a directory.
type Lock struct{ file *flock.Flock }

// TryAcquire locks an existing directory, or returns [ErrLocked].
func TryAcquire(directory string) (*Lock, error) {
	file := flock.New(filepath.Join(directory, FileName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	for {
		locked, err := file.TryLock()
		if err != nil {
			return nil, err
		}
		if !locked {
			return nil, ErrLocked
		}
		// The previous holder may have removed the file after this process opened it.
		opened, openedErr := file.Stat()
		current, currentErr := os.Stat(file.Path())
		err = errors.Join(openedErr, currentErr)
		if err == nil && os.SameFile(opened, current) {
			return &Lock{file}, nil
		}
		_ = file.Unlock() // Closing the file unlocks it in any case.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

// Release removes the lock file and unlocks the directory. A file that cannot be removed blocks nobody.
func (l *Lock) Release() {
	_ = os.Remove(l.file.Path())
	_ = l.file.Unlock()
}
