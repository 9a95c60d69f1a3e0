package maelstrom

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"example.com/squall/history"
)

// edn is the text of one value, in the notation of Maelstrom's files.
type edn string

type entry struct{ key, value edn }

// An ednMap keeps its entries in order.
type ednMap []entry

// formatMultiline lays a map out as Clojure prints it, with a line for each entry.
func (m ednMap) formatMultiline() edn { return m.joinEntries(",\n ") }

func (m ednMap) formatInline() edn { return m.joinEntries(", ") }

func (m ednMap) joinEntries(separator string) edn {
	entries := make([]string, len(m))
	for i, e := range m {
		entries[i] = string(e.key) + " " + strings.ReplaceAll(string(e.value), "\n", "\n"+strings.Repeat(" ", len(e.key)+2))
	}
	return edn("{" + strings.Join(entries, separator) + "}")
}

func ednList[T any](items []T, text func(T) edn) edn {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(text(item))
	}
	return edn("(" + strings.Join(texts, " ") + ")")
}

// truncateList keeps a list short enough to print.
func truncateList[T any](items []T) []T { return items[:min(len(items), 32)] }

func ednKeyword(name string) edn { return edn(":" + name) }
func ednInteger(n int) edn       { return edn(strconv.Itoa(n)) }
func ednString(text string) edn  { return edn(encodeValue(text)) }

func ednFloat(x float64) edn {
	text := strconv.FormatFloat(x, 'f', -1, 32)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return edn(text)
}

func ednValue(v history.Value) edn { return convertJSONToEDN(v, false) }

// convertJSONToEDN turns canonical JSON into EDN. With steps, the name that starts each inner list becomes a keyword.
func convertJSONToEDN(v history.Value, steps bool) edn {
	var text strings.Builder
	depth := 0
	for i := 0; i < len(v); i++ {
		switch c := v[i]; c {
		case '"':
			end := i + 1
			for ; v[end] != '"'; end++ {
				if v[end] == '\\' {
					end++
				}
			}
			if name := string(v[i+1 : end]); steps && depth == 2 && v[i-1] == '[' && stepNames[name] {
				text.WriteString(":" + name)
			} else {
				text.WriteString(string(v[i : end+1]))
			}
			i = end
		case 'n':
			text.WriteString("nil")
			i += len("ull")
		case ',', ':':
			text.WriteByte(' ')
		case '[', '{':
			depth++
			text.WriteByte(c)
		case ']', '}':
			depth--
			text.WriteByte(c)
		default:
			text.WriteByte(c)
		}
	}
	return edn(text.String())
}

var stepNames = map[string]bool{"r": true, "w": true, "append": true, send: true, poll: true}

// WriteHistory writes history.edn in Jepsen's shape. An operation on a key has the value [key value].
func WriteHistory(w io.Writer, h history.History) error {
	out := bufio.NewWriter(w)
	calls := map[int]history.Value{}
	for i := range h {
		e := &h[i]
		f, final := strings.CutPrefix(e.F, finalPrefix)
		value, more := e.Value, edn("")
		if e.Type == history.Invoke {
			calls[e.Process] = value
		} else if why := parseFailure(e); why.name != "" {
			value, more = calls[e.Process], ", :error ["+ednKeyword(why.name)+" "+ednString(why.text)+"]"
		}
		if final {
			more += ", :final? true"
		}
		if e.Key != "" {
			value = history.Pair(e.Key, value)
		}
		_, _ = fmt.Fprintf(out, "{:index %d, :time %d, :type :%v, :process %d, :f :%s, :value %s%s}\n", // Flush reports an error
			i, e.Time.Nanoseconds(), e.Type, e.Process, f, convertJSONToEDN(value, f == "txn" || f == send || f == poll), more)
	}
	return out.Flush()
}
