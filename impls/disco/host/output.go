package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/squall/internal/atomicfile"
	"example.com/squall/internal/dirlock"
)

// Sort services may share a directory, so each waits for the others' writes.
const lockTimeout, lockRetryInterval = time.Minute, 20 * time.Millisecond

// SaveNumbers replaces the file at path with numbers, or else leaves it unchanged.
// It first copies the old content to the first free name among path.1, path.2 and so on, and returns that name.
func SaveNumbers(path string, numbers []int64) (backupPath string, err error) {
	lock, err := waitForLock(filepath.Dir(path))
	if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer lock.Release()
	backupPath, err = createBackup(path)
	if err == nil {
		err = atomicfile.Write(path, func(w io.Writer) error { return WriteNumbers(w, slices.Values(numbers)) })
	}
	if err != nil {
		_ = os.Remove(backupPath) // There may be none.
		return "", fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return backupPath, nil
}

func waitForLock(directory string) (*dirlock.Lock, error) {
	deadline := time.Now().Add(lockTimeout)
	for {
		lock, err := dirlock.TryAcquire(directory)
		if !errors.Is(err, dirlock.ErrLocked) || time.Now().After(deadline) {
			return lock, err
		}
		time.Sleep(lockRetryInterval)
	}
}

// createBackup returns "" if path is not a regular file with content. After an error it returns any partial copy.
func createBackup(path string) (backupPath string, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular(), info.Size() == 0:
		return "", nil
	}
	original, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer original.Close()
	for index := 1; ; index++ {
		backup, err := os.OpenFile(fmt.Sprint(path, ".", index), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		_, err = io.Copy(backup, original)
		return backup.Name(), cmp.Or(err, backup.Sync(), backup.Close())
	}
}
