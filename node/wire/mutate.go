package wire

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/node"
)

// Mutated is what a traitor sends in place of the message: one value changed a
// little or, if wild, all of them by much. The body keeps its shape and the keys
// that route it. Only nodes are lied to, since a client asks one node and must believe it.
func (m Message) Mutated(random *rand.Rand, wild bool) node.Message {
	decoder := json.NewDecoder(strings.NewReader(m.Body))
	decoder.UseNumber()
	var body map[string]any
	if m.Dest != "" || decoder.Decode(&body) != nil {
		return m
	}
	var leaves []leaf
	for _, key := range slices.Sorted(maps.Keys(body)) {
		if key != "type" && key != "msg_id" && key != "in_reply_to" {
			leaves = appendLeaves(leaves, body[key], func(v any) { body[key] = v })
		}
	}
	if len(leaves) == 0 {
		return m
	}
	if !wild {
		leaves = leaves[random.IntN(len(leaves)):][:1]
	}
	for _, l := range leaves {
		l.set(mutateValue(l.value, random, wild))
	}
	text, _ := json.Marshal(body) // it holds only what was decoded
	m.Body = string(text)
	return m
}

// A leaf is a number, a string or a boolean inside a body.
type leaf struct {
	value any
	set   func(any)
}

func appendLeaves(leaves []leaf, value any, set func(any)) []leaf {
	switch value := value.(type) {
	case nil:
	case []any:
		for i := range value {
			leaves = appendLeaves(leaves, value[i], func(v any) { value[i] = v })
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			leaves = appendLeaves(leaves, value[key], func(v any) { value[key] = v })
		}
	default:
		leaves = append(leaves, leaf{value, set})
	}
	return leaves
}

// boundaryNumbers all fit the numbers of JavaScript.
var boundaryNumbers = []int64{0, -1, 1 << 20, math.MaxInt32, 1<<53 - 1, -1 << 53}

func mutateValue(value any, random *rand.Rand, wild bool) any {
	far, step := boundaryNumbers[random.IntN(len(boundaryNumbers))], int64(1-2*random.IntN(2))
	switch value := value.(type) {
	case bool:
		return !value
	case string:
		if wild {
			return strconv.FormatInt(far, 10)
		}
		return value + string(rune('a'+random.IntN(3)))
	default:
		number, _ := value.(json.Number)
		if n, err := number.Int64(); err == nil && !wild {
			return n + step
		} else if x, err := number.Float64(); err == nil && !wild {
			return x + float64(step)
		}
		return far
	}
}
