package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinkCount is Linux's limit on the symbolic links in one path.
const maxLinkCount = 40

// Resolve returns the absolute path, without symbolic links, of the file that [Write] would write.
// Unlike [filepath.EvalSymlinks], it accepts a path or a link target that does not exist yet.
func Resolve(path string) string {
	if workingDirectory, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = joinUncleaned(workingDirectory, path)
	}
	remainingLinks := maxLinkCount
	return resolveLinks(path, &remainingLinks)
}

func resolveLinks(path string, remainingLinks *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if parent == "" || name == "" {
		return path
	}
	parent = resolveLinks(parent, remainingLinks)
	path = filepath.Join(parent, name)
	target, err := os.Readlink(path)
	if err != nil || *remainingLinks == 0 {
		return path
	}
	*remainingLinks--
	if !filepath.IsAbs(target) {
		target = joinUncleaned(parent, target)
	}
	return resolveLinks(target, remainingLinks)
}

// joinUncleaned keeps "..", which after a symbolic link does not cancel the element before it.
func joinUncleaned(directory, path string) string {
	return directory + string(filepath.Separator) + path
}
