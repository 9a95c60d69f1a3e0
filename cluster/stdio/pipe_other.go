//go:build !linux

package stdio

import "os"

func writeNonblocking(*os.File, []byte) int { return 0 }
