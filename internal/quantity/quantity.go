// Package quantity reads and writes sizes and bandwidths as people type them.
package quantity

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes. Its text is as in "512", "4kB" or "4KiB".
type Size int

// UnmarshalText reads a size with or without a unit.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	// The library drops commas, so it would take 1,5kB for 15kB.
	if err != nil || n > 1<<30 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not a size of up to 1GiB; write 512, 4kB or 4KiB", text)
	}
	*s = Size(n)
	return nil
}

// DiskSize is a number of bytes on a disk. Its text is that of a [Size], but may be
// far larger, and a bare "4k" or "1M" is a power of 1024, as it is to fio and dd.
type DiskSize int64

// UnmarshalText reads a size with or without a unit.
func (s *DiskSize) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if typed != strings.TrimRight(typed, "kKmMgGtT") {
		typed += "iB"
	}
	n, err := humanize.ParseBytes(typed)
	if err != nil || n > 1<<50 || strings.Contains(typed, ",") {
		return fmt.Errorf("%q is not a size of up to 1PiB; write 512, 4KiB or 2TB", text)
	}
	*s = DiskSize(n)
	return nil
}

// String is exact.
func (s DiskSize) String() string {
	base, units := DiskSize(1024), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	if s%1e6 == 0 {
		base, units = 1000, []string{"B", "kB", "MB", "GB", "TB"}
	}
	for ; s != 0 && s%base == 0 && len(units) > 1; s /= base {
		units = units[1:]
	}
	return strconv.FormatInt(int64(s), 10) + units[0]
}

// MarshalText writes the same as String.
func (s DiskSize) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Bandwidth is in bits a second. Its text is as in "100Mbit/s", "1Gbps" or "12.5MB/s".
type Bandwidth int64

const maxBandwidth = 100e12

var bandwidthPattern = regexp.MustCompile(`^\s*([0-9.]+\s*(?i:[kmgt]i?)?)((?i:bits?/s|bits?|bps)|b/s|B/s)\s*$`)

// UnmarshalText reads a bandwidth. It needs a unit, since bits and bytes are both usual.
func (b *Bandwidth) UnmarshalText(text []byte) error {
	if m := bandwidthPattern.FindStringSubmatch(string(text)); m != nil && m[2] != "Bps" {
		bits, err := humanize.ParseBytes(m[1])
		if m[2] == "B/s" {
			bits = 8 * min(bits, maxBandwidth)
		}
		if err == nil && bits >= 1000 && bits <= maxBandwidth {
			*b = Bandwidth(bits)
			return nil
		}
	}
	return fmt.Errorf("%q is not a bandwidth from 1kbit/s to 100Tbit/s; write 100Mbit/s or 12.5MB/s", text)
}

// MarshalText writes the bandwidth exactly.
func (b Bandwidth) MarshalText() ([]byte, error) {
	prefixes := []string{"", "k", "M", "G"}
	for ; b%1000 == 0 && len(prefixes) > 1; b /= 1000 {
		prefixes = prefixes[1:]
	}
	return []byte(strconv.FormatInt(int64(b), 10) + prefixes[0] + "bit/s"), nil
}

// TransferTime returns how long it takes to send that many bytes.
func (b Bandwidth) TransferTime(bytes int) time.Duration {
	return time.Duration(8*bytes) * time.Second / time.Duration(b)
}

// TransferSeconds is like Time, with no rounding. No bandwidth stands for no limit.
func (b Bandwidth) TransferSeconds(bytes int64) float64 {
	if b == 0 {
		return 0
	}
	return float64(8*bytes) / float64(b)
}
