// Package atomicfile writes files so that a kill or a full disk leaves either the old content or all of the new.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// temporaryPaths is the set of temporary files that are being written.
var temporaryPaths sync.Map

// Write creates or replaces the file at path with what write produces. If it fails, the file is unchanged.
//
// Symbolic links are followed, and a replaced file keeps its permissions. A device, a pipe or an inherited
// descriptor cannot be replaced, and is appended to.
func Write(path string, write func(io.Writer) error) error {
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return setErrorPath(createFile(Resolve(path), write), path)
	case err != nil:
		return err
	}
	if stream := findStandardStream(existing); stream != nil {
		return writeBuffered(stream, write)
	}
	if !existing.Mode().IsRegular() || isDescriptorPath(path) {
		return appendToStream(path, write)
	}
	return setErrorPath(replaceFile(Resolve(path), existing.Mode().Perm(), write), path)
}

// WriteBytes is [Write] for content that is in memory.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// RemoveTemporaryFiles abandons the writes in progress. It is for a process that is about to exit.
func RemoveTemporaryFiles() {
	for path := range temporaryPaths.Range {
		removeTemporaryFile(path.(string))
	}
}

func createFile(path string, write func(io.Writer) error) error {
	file, err := createTemporaryFile(filepath.Dir(path), 0o666)
	if err != nil {
		return err
	}
	defer removeTemporaryFile(file.Name())
	if err := cmp.Or(writeBuffered(file, write), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func replaceFile(path string, permissions fs.FileMode, write func(io.Writer) error) error {
	// A rename ignores the permissions of its target, so a read-only file is detected by opening it.
	target, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := target.Close(); err != nil {
		return err
	}
	file, err := createTemporaryFile(filepath.Dir(path), permissions)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return overwriteInPlace(path, write)
	} else if err != nil {
		return err
	}
	defer removeTemporaryFile(file.Name())
	_ = file.Chmod(permissions) // Undoes the umask. A file system without permissions refuses it.
	if err := cmp.Or(writeBuffered(file, write), file.Sync(), file.Close()); err != nil {
		return err
	}
	err = os.Rename(file.Name(), path)
	if errors.Is(err, syscall.EBUSY) || errors.Is(err, fs.ErrPermission) {
		return overwriteInPlace(path, func(w io.Writer) error { return copyFile(w, file.Name()) })
	}
	return err
}

// createTemporaryFile differs from [os.CreateTemp] in taking permissions, to which the umask applies.
func createTemporaryFile(directory string, permissions fs.FileMode) (*os.File, error) {
	path := filepath.Join(directory, "."+rand.Text()+".partial")
	temporaryPaths.Store(path, nil)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		temporaryPaths.Delete(path)
	}
	return file, err
}

func removeTemporaryFile(path string) {
	_ = os.Remove(path) // It no longer exists after a successful rename.
	temporaryPaths.Delete(path)
}

func writeBuffered(w io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(w, 1<<16)
	return cmp.Or(write(buffered), buffered.Flush())
}

// setErrorPath makes an error about a temporary file name path instead.
func setErrorPath(err error, path string) error {
	if renameErr, ok := errors.AsType[*os.LinkError](err); ok {
		return &fs.PathError{Op: renameErr.Op, Path: path, Err: renameErr.Err}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && filepath.Ext(pathErr.Path) == ".partial" {
		pathErr.Path = path
	}
	return err
}
