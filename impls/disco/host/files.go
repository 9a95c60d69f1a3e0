package host

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"

	"example.com/squall/internal/textfile"
)

// Limits of an input file.
const (
	MaxNumbers    = 50_000_000
	maxNumberLine = 64 << 10
)

// ReadNumbers reads a file with one 64-bit integer a line. It skips blank lines.
func ReadNumbers(path string) (numbers []int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := textfile.NewLineScanner(file, maxNumberLine)
	number := 1
	for ; lines.Scan(); number++ {
		text := trimSpreadsheetCell(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		n, err := strconv.ParseInt(string(text), 10, 64)
		switch {
		case errors.Is(err, strconv.ErrRange):
			return nil, fmt.Errorf("%s:%d: %.40q does not fit in 64 bits", path, number, text)
		case err != nil:
			return nil, fmt.Errorf("%s:%d: %.40q is not an integer; put one on each line, as in -42", path, number, text)
		case len(numbers) == MaxNumbers:
			return nil, fmt.Errorf("%s:%d: it is over the limit of %d numbers", path, number, MaxNumbers)
		}
		numbers = append(numbers, n)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, number, err)
	}
	return numbers, nil
}

// trimSpreadsheetCell strips a line of what a spreadsheet puts round its only column.
func trimSpreadsheetCell(line []byte) []byte {
	text := bytes.TrimRight(bytes.TrimSpace(line), ",;")
	if last := len(text) - 1; last > 0 && text[0] == '"' && text[last] == '"' {
		return text[1:last]
	}
	return text
}

// WriteNumbers writes one a line.
func WriteNumbers(w io.Writer, numbers iter.Seq[int64]) error {
	writer := bufio.NewWriterSize(w, 1<<16)
	for n := range numbers {
		if _, err := writer.Write(append(strconv.AppendInt(writer.AvailableBuffer(), n, 10), '\n')); err != nil {
			return err
		}
	}
	return writer.Flush()
}
