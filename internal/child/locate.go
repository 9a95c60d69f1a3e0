package child

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"example.com/squall/internal/inputfiles"
)

// FindExecutable returns the absolute path of a program, or says why it cannot be run. A bare name may also be one on the PATH.
func FindExecutable(path string) (string, error) {
	inputfiles.Record(path)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if found, err := exec.LookPath(path); err == nil {
			return filepath.Abs(found)
		}
		return "", fmt.Errorf("there is no file %s", path)
	}
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder, not a program", path)
	case info.Mode()&0o111 == 0 && runtime.GOOS != "windows":
		return "", fmt.Errorf("%s is not executable; run: chmod +x %[1]s", path)
	}
	return filepath.Abs(path)
}

// ExplainStartError words the system's error, which blames a script for its missing interpreter.
func ExplainStartError(path string, err error) error {
	var first string
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		line, _ := bufio.NewReader(file).ReadSlice('\n')
		first = strings.TrimSuffix(string(line), "\n")
	}
	script := strings.HasPrefix(first, "#!")
	switch {
	case script && strings.HasSuffix(first, "\r"):
		return fmt.Errorf("%s has Windows line ends, so its first line, %q, names no interpreter", path, first)
	case script && errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the interpreter that %s names in its first line, %q, does not exist", path, first)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%s is not a program for this machine; a script must start with a line such as #!/usr/bin/env python3", path)
	default:
		return fmt.Errorf("%s cannot be started: %w", path, err)
	}
}
