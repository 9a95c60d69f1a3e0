//go:build !linux

package measure

import (
	"errors"
	"os"
	"time"

	"example.com/squall/disk/storage"
)

var errLinuxOnly = errors.New("measuring needs Linux; here, run fio with --output-format=json and give its files to bench disk fit")

func openTemporaryFile(string, int64) (*os.File, error) { return nil, errLinuxOnly }

func runAtQueueDepth(*os.File, int, int64, func() (storage.Request, bool), func(time.Duration)) error {
	return errLinuxOnly
}
