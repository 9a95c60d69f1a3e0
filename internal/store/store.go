// Package store keeps runs as Maelstrom does: in store/WORKLOAD/TIME, with links to the latest.
package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// DefaultRoot is the usual store.
const DefaultRoot = "store"

// CreateRunDirectory makes the folder for a run that starts now.
func CreateRunDirectory(root, workload string) (string, error) {
	if err := os.MkdirAll(filepath.Join(root, workload), 0o777); err != nil {
		return "", err
	}
	for ; ; time.Sleep(time.Millisecond) {
		dir := filepath.Join(root, workload, time.Now().Format("20060102T150405.000Z0700"))
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// MarkLatest points the links of the store, and that of the run's workload, at a run.
func MarkLatest(dir string) error {
	workload := filepath.Dir(dir)
	root := filepath.Dir(workload)
	for _, link := range []string{filepath.Join(root, "latest"), filepath.Join(root, "current"), filepath.Join(workload, "latest")} {
		if err := replaceSymlink(link, dir); err != nil {
			return fmt.Errorf("%s does not lead to this run: %w", link, err)
		}
	}
	return nil
}

// replaceSymlink replaces a link in one step, since tests may run side by side.
func replaceSymlink(link, dir string) error {
	if info, err := os.Lstat(link); err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return errors.New("it is no link, and nothing is overwritten")
	}
	target, err := filepath.Rel(filepath.Dir(link), dir)
	if err != nil {
		return err
	}
	// A process ID is not unique among containers that share the store.
	temporaryLink := link + "." + rand.Text()
	if err := os.Symlink(target, temporaryLink); err != nil {
		return err
	}
	defer os.Remove(temporaryLink)
	return os.Rename(temporaryLink, link)
}

// ListRuns returns the folders of the runs in a store, or in a folder such as out/, the newest first.
func ListRuns(root fs.FS) (dirs []string) {
	started := map[string]time.Time{}
	// Unlike a glob, a walk does not follow the links.
	_ = fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // a folder that cannot be read has no runs to show
		}
		if info, err := fs.Stat(root, path+"/scenario.yaml"); err == nil {
			dirs, started[path] = append(dirs, path), info.ModTime()
			return fs.SkipDir
		}
		if strings.Count(path, "/") >= 2 {
			return fs.SkipDir
		}
		return nil
	})
	slices.Reverse(dirs)
	slices.SortStableFunc(dirs, func(a, b string) int { return started[b].Compare(started[a]) })
	return dirs
}
