package cluster

import (
	"fmt"
	"strings"
	"time"
)

// CPU is what work costs a simulated node, which takes no other step
// meanwhile. Its text is "20us", or "20us+3us/kB". The zero CPU stands for [DefaultCPU].
type CPU struct {
	Step time.Duration
	// Kilobyte is for each 1000 bytes that a step receives or sends.
	Kilobyte time.Duration
}

// DefaultCPU is what every client costs, and a node unless the scenario says otherwise.
var DefaultCPU = CPU{Step: 2 * time.Microsecond}

// ComputeCost returns the cost of that many steps and bytes.
func (c CPU) ComputeCost(steps, bytes int) time.Duration {
	return c.Step*time.Duration(steps) + c.Kilobyte*time.Duration(bytes)/1000
}

// IsZero reports whether no cost was chosen.
func (c CPU) IsZero() bool { return c == CPU{} }

func (c CPU) String() string {
	text := c.Step.String()
	if c.Kilobyte > 0 {
		text += "+" + c.Kilobyte.String() + "/kB"
	}
	return strings.ReplaceAll(text, "µ", "u")
}

// MarshalText writes the same as String.
func (c CPU) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what String writes.
func (c *CPU) UnmarshalText(text []byte) error {
	step, bytes, found := strings.Cut(strings.ToLower(strings.ReplaceAll(string(text), " ", "")), "+")
	if !found {
		bytes = "0/kb"
	}
	bytes, hasUnit := strings.CutSuffix(bytes, "/kb")
	perStep, stepErr := time.ParseDuration(step)
	perKilobyte, bytesErr := time.ParseDuration(bytes)
	*c = (CPU{perStep, perKilobyte})
	if !hasUnit || stepErr != nil || bytesErr != nil || !c.IsValid() {
		return fmt.Errorf("%q is not a CPU cost of up to 1s; write 20us for each step, or 20us+3us/kB", text)
	}
	return nil
}

// IsValid reports whether a step takes some time, and neither cost is over a second.
func (c CPU) IsValid() bool {
	return c.Step > 0 && c.Step <= time.Second && c.Kilobyte >= 0 && c.Kilobyte <= time.Second
}
