// Package input reads the files that hold problems of placement.
package input

import (
	"bytes"
	"fmt"

	"example.com/squall/internal/textfile"
)

// maxBytes is the limit on the size of a file.
const maxBytes = 128 << 20

// maxAmount bounds a cost, a size or a time, so that sums keep their units' place.
const maxAmount = 1e12

// CheckAmount refuses what cannot be a cost, a size or a time.
func CheckAmount(value float64) error {
	if !(value >= 0 && value <= maxAmount) {
		return fmt.Errorf("%v is not from 0 to %g", value, maxAmount)
	}
	return nil
}

// ReadText returns what a file holds, with plain spaces and line ends.
func ReadText(path string) ([]byte, error) {
	text, err := textfile.ReadFile(path, maxBytes)
	if err == nil && len(bytes.TrimSpace(text)) == 0 {
		err = fmt.Errorf("%s: the file is empty", path)
	}
	return textfile.NormalizeSpaces(text), err
}

// ParseIndex returns a number from a file as one of so many things, which are counted from 0.
func ParseIndex(number *float64, count int, things string) (int, error) {
	if number == nil {
		return 0, fmt.Errorf("null is not one of the %s", things)
	}
	if i := int(*number); float64(i) == *number && i >= 0 && i < count {
		return i, nil
	}
	return 0, fmt.Errorf("%v is not one of the %s, which are 0 to %d", *number, things, count-1)
}
