//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func requireNoError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func expectContent(t *testing.T, path, expected string) {
	t.Helper()
	if content, err := os.ReadFile(path); err != nil || string(content) != expected {
		t.Errorf("%s holds %.40q (error: %v), expected %q", path, content, err, expected)
	}
}

func expectFileCount(t *testing.T, expected int) {
	t.Helper()
	if entries, _ := os.ReadDir("."); len(entries) != expected {
		t.Errorf("the directory holds %v, expected %d files", entries, expected)
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	failMidway := func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return syscall.ENOSPC
	}
	requireNoError(t, WriteBytes("existing", []byte("old")), os.Symlink("existing", "link"))
	for _, path := range []string{"new", "existing", "link"} {
		if err := Write(path, failMidway); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("writing %s returned %v", path, err)
		}
	}
	expectContent(t, "existing", "old")
	expectFileCount(t, 2)
}

func TestWriteFollowsSymbolicLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, os.MkdirAll("a/b", 0o777), os.Symlink("a/b", "directory"), os.Symlink("../target", "a/b/link"))
	for _, content := range []string{"created", "replaced"} {
		requireNoError(t, WriteBytes("directory/link", []byte(content)))
		expectContent(t, "a/target", content)
	}
	requireNoError(t, WriteBytes("directory/../sibling", []byte("new")))
	expectContent(t, "a/sibling", "new")
	requireNoError(t, os.Symlink("loop", "loop"))
	if err := WriteBytes("loop", nil); !errors.Is(err, syscall.ELOOP) || filepath.Base(Resolve("loop")) != "loop" {
		t.Errorf("writing to a link cycle returned %v", err)
	}
}

func TestReplacedFileKeepsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, permissions := range []os.FileMode{0o600, 0o666, 0o755} {
		requireNoError(t, WriteBytes("file", nil), os.Chmod("file", permissions), WriteBytes("file", []byte("new")))
		if info, err := os.Stat("file"); err != nil || info.Mode() != permissions {
			t.Errorf("mode %v became %v (error: %v)", permissions, info.Mode(), err)
		}
	}
}

func TestConcurrentWritesDoNotMix(t *testing.T) {
	t.Chdir(t.TempDir())
	name := strings.Repeat("n", 255) // the longest that a file can have
	var started, finished sync.WaitGroup
	started.Add(4)
	for writer := range 4 {
		finished.Go(func() {
			err := Write(name, func(w io.Writer) error {
				started.Done()
				started.Wait()
				_, err := io.WriteString(w, strings.Repeat(fmt.Sprint(writer), 1<<17))
				return err
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	finished.Wait()
	content, err := os.ReadFile(name)
	requireNoError(t, err)
	expectContent(t, name, strings.Repeat(string(content[:1]), 1<<17))
	expectFileCount(t, 1)
}

func TestWriteAppendsToInheritedDescriptor(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, WriteBytes("log", []byte("old ")))
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_APPEND, 0)
	requireNoError(t, err)
	requireNoError(t, WriteBytes(fmt.Sprint("/dev/fd/", log.Fd()), []byte("new")), log.Close())
	expectContent(t, "log", "old new")
}

func TestRemoveTemporaryFilesAbandonsWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	err := Write("file", func(io.Writer) error {
		expectFileCount(t, 1)
		RemoveTemporaryFiles()
		expectFileCount(t, 0)
		return nil
	})
	if err == nil || strings.Contains(err.Error(), ".partial") {
		t.Errorf("the write returned %v", err)
	}
}
