package atomicfile

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"strings"
)

// findStandardStream returns standard output or standard error if target is that file, or else nil.
func findStandardStream(target fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(target, info) {
			return stream
		}
	}
	return nil
}

// isDescriptorPath reports whether path names a descriptor, whose owner would not see a replacement of its file.
func isDescriptorPath(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}

func appendToStream(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(writeBuffered(file, write), file.Close())
}

// overwriteInPlace is for a writable file that cannot be renamed over: a bind mount, or one in a read-only directory.
// It extends the file before it changes any old byte, so a full disk leaves the old content. A kill may not.
func overwriteInPlace(path string, write func(io.Writer) error) (err error) {
	var buffer bytes.Buffer
	if err := write(&buffer); err != nil {
		return err
	}
	content := buffer.Bytes()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	oldSize, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	overlap := min(oldSize, int64(len(content)))
	if _, err := file.Write(content[overlap:]); err != nil {
		return cmp.Or(err, file.Truncate(oldSize))
	}
	if _, err := file.WriteAt(content[:overlap], 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(content)))
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
