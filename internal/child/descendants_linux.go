//go:build !portable

package child

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// groupPipes holds a pipe for each process group that a descendant has moved to.
var groupPipes struct {
	sync.Mutex
	pipes map[int][2]int
}

// KillDescendantsOnExit has this process's descendants end with it even if they have left its
// process group, as under setsid or timeout. It looks for them now, and then once a second.
func KillDescendantsOnExit() {
	groupPipes.Lock()
	defer groupPipes.Unlock()
	if groupPipes.pipes == nil {
		groupPipes.pipes = map[int][2]int{}
		// Orphans then become our children, and can still be found. A kernel that refuses only hides those.
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
		go func() {
			for range time.Tick(time.Second) {
				KillDescendantsOnExit()
			}
		}()
	}
	groups := map[int]bool{}
	for _, pid := range listDescendants(os.Getpid()) {
		if group, err := unix.Getpgid(pid); err == nil && group == pid {
			groups[group] = true
		}
	}
	delete(groups, unix.Getpgrp())
	for group, ends := range groupPipes.pipes {
		if !groups[group] {
			_, _ = unix.Close(ends[0]), unix.Close(ends[1])
			delete(groupPipes.pipes, group)
		}
	}
	for group := range groups {
		var ends [2]int
		if _, held := groupPipes.pipes[group]; !held && unix.Pipe2(ends[:], unix.O_CLOEXEC) == nil {
			groupPipes.pipes[group] = ends
			_ = killGroupOnPipeClose(ends, group) // it fails if the group has ended
		}
	}
}

// listDescendants returns the children of a process, their children, and so on.
func listDescendants(pid int) (found []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			found = append(append(found, child), listDescendants(child)...)
		}
	}
	return found
}
