package nemesis

import "errors"

// ErrZero is the mistake of writing one of a fault's [Fault.ListZeroKeys] in a file.
var ErrZero = errors.New("must not be 0 or empty; leave it out for the default")

// ListZeroKeys returns the keys whose value stands for a default that is far from it: a loss at the rate 0 loses everything.
func (f *Fault) ListZeroKeys() (keys []string) {
	for _, field := range []struct {
		key  string
		zero bool
	}{{"duration", f.Duration == 0}, {"nodes", len(f.Nodes) == 0}, {"rate", f.Rate == 0}, {"to", len(f.To) == 0}} {
		if field.zero {
			keys = append(keys, field.key)
		}
	}
	return keys
}
