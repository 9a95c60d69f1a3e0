package program

import (
	"context"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/topology"
)

func openLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

func getFileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// readFromOffset returns what can be read of a file from an offset on.
func readFromOffset(path string, offset int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	const most = 16 << 20
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, most))
	return data
}

// watchLog notes when a log grows. Stop returns its lines, each with the time by which it had been written.
func watchLog(path string, id topology.ID, now func() time.Duration) (stop func() []cluster.LogLine) {
	type mark struct {
		size int64
		time time.Duration
	}
	var marks []mark
	var watching sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	watching.Go(func() {
		for last := int64(0); sleep(ctx, pollInterval); {
			if size := getFileSize(path); size > last {
				marks, last = append(marks, mark{size, now()}), size
			}
		}
	})
	return func() (lines []cluster.LogLine) {
		cancel()
		watching.Wait()
		marks = append(marks, mark{math.MaxInt64, now()})
		var read int64
		for line := range strings.Lines(string(readFromOffset(path, 0))) {
			for read += int64(len(line)); marks[0].size < read; {
				marks = marks[1:]
			}
			lines = append(lines, cluster.LogLine{Time: marks[0].time, Node: id, Text: strings.TrimRight(line, "\r\n")})
		}
		return lines
	}
}

// formatTail words the end of what a log has from an offset on, to follow a sentence.
func formatTail(path string, offset int64) string {
	const tailBytes, tailLines, panicBytes = 3000, 12, 1 << 20
	size := getFileSize(path)
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(string(readFromOffset(path, max(offset, size-panicBytes))), "?")), "\n")
	first, words := max(len(lines)-tailLines, 0), "ends"
	for i, line := range lines[:first] {
		// The stacks that follow would push the cause out of sight.
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			first, words = i, "has"
		}
	}
	tail := strings.Join(lines[first:min(first+tailLines, len(lines))], "\n  ")
	if tail == "" {
		return ". It has printed nothing"
	}
	return ". Its log, " + path + ", " + words + ":\n  " + strings.ToValidUTF8(tail[max(len(tail)-tailBytes, 0):], "")
}
