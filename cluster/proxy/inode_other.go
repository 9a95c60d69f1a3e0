//go:build !linux

package proxy

import (
	"errors"
	"net/netip"
)

// FindSocketInode needs Linux.
func FindSocketInode(_, _ netip.AddrPort) (uint32, error) { return 0, errors.ErrUnsupported }
