package program

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/cluster/proxy"
	"example.com/squall/topology"
)

// IdentifyCaller finds the socket in the kernel's table, and then among the open files of each node's processes. That needs no privilege.
func (localLauncher) IdentifyCaller(c Connection, running []Process) (topology.ID, bool) {
	socket := findSocketName(c)
	for i, p := range running {
		if p, up := p.(*localProcess); up && socket != "" && hasSocketOpen(strconv.Itoa(p.agent.Group()), socket) {
			return topology.ID(i), true
		}
	}
	// It may have been a node's, and been closed during the search.
	return topology.Client(0), socket != "" && findSocketName(c) == socket
}

// findSocketName returns the name that the calling socket has among open files, or "" if it is closed.
func findSocketName(c Connection) string {
	if c.Network == "tcp" {
		// Servers redial when a connection is slow, and would swamp a search of the table.
		if inode, err := proxy.FindSocketInode(c.From, c.To); err == nil && inode == 0 {
			return ""
		} else if err == nil {
			return fmt.Sprintf("socket:[%d]", inode)
		}
	}
	const local, remote, inode = 1, 2, 9 // columns, as in proc_net(5)
	hasPort := func(column string, a netip.AddrPort) bool {
		return strings.HasSuffix(column, fmt.Sprintf(":%04X", a.Port()))
	}
	// A table that changes while it is read may skip a row.
	for _, table := range slices.Repeat([]string{c.Network, c.Network + "6"}, 3) {
		rows, _ := os.ReadFile("/proc/net/" + table) // a kernel may have no IPv6
		for row := range strings.Lines(string(rows)) {
			f := strings.Fields(row)
			if len(f) > inode && f[inode] != "0" && hasPort(f[local], c.From) && (c.Network == "udp" || hasPort(f[remote], c.To)) {
				return "socket:[" + f[inode] + "]"
			}
		}
	}
	return ""
}

// hasSocketOpen reports whether a process or a descendant has the socket open.
func hasSocketOpen(pid, socket string) bool {
	files, _ := filepath.Glob("/proc/" + pid + "/fd/*")
	for _, file := range files {
		if name, _ := os.Readlink(file); name == socket {
			return true
		}
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	return slices.ContainsFunc(lists, func(list string) bool {
		children, _ := os.ReadFile(list) // the thread may have ended
		return slices.ContainsFunc(strings.Fields(string(children)), func(child string) bool { return hasSocketOpen(child, socket) })
	})
}
