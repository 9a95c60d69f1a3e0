package impls_test

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/doc/comment"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

var update = flag.Bool("update", false, "write the catalogue's page, and do not compare it")

const pagePath = "../docs/catalogue.md"

const introduction = `# Catalogue

<!-- "make catalogue" writes this page from each Algorithm and its package comment. Change those. -->

"Net" is loss, duplication, reordering, latency, pauses and partitions that heal. Messages are those of one operation or,
without clients, of the whole run, on n nodes with no faults; what link layers add is not counted. Every run is also
checked for [progress and evidence](verdicts.md). A name with ` + "`+`" + ` is a flawed variant: the same code with one rule
replaced, which the suite must catch.

## Families

| Page | Explains and compares |
|---|---|
| [Rounds](algorithms/rounds.md) | Elections and global functions, with topologies and synchronizers |
| [Ordering](algorithms/ordering.md) | Logical clocks, ordered channels, mutual exclusion and snapshots |
| [Predicates](detect.md#online-detectors) | The online detectors |
| [Replication](algorithms/replication.md) | Six key-value stores, from primary-backup to Raft and PBFT |
| [Complexes](algorithms/complexes.md) | Byzantine agreement on any graph |
| [DisCo](algorithms/disco.md) | A daemon for discovery and messaging, and a sort on it |
| [Load balancing](algorithms/balancing.md) | Finding idle workstations |

## Algorithms
`

func TestThePageIsCurrent(t *testing.T) {
	want := renderCatalogPage(t)
	if *update {
		if err := os.WriteFile(pagePath, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// Git may have changed the line ends.
	if got, err := os.ReadFile(pagePath); err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Errorf("%s is not what the algorithms describe (%v); run: make catalogue", pagePath, err)
	}
}

// renderCatalogPage has a table of the correct algorithms, and then a section for each.
func renderCatalogPage(t *testing.T) string {
	var table, sections strings.Builder
	all, code := impls.All(), readSource(t)
	explainedBy := map[string]string{} // the first algorithm of each package
	for _, a := range all {
		if a.Expect() != checkers.Pass {
			continue
		}
		folder := code.folderOf[a.Name]
		if code.about[folder] == "" {
			t.Fatalf("%s: no package with a comment spells out that name", a.Name)
		}
		fmt.Fprintf(&table, "| %s | %s | %s |\n", formatLink(a.Name), escapeMarkdown(a.Tolerates.String()), escapeMarkdown(a.Costs.Messages.Text))
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n", a.Name, escapeMarkdown(a.Summary))
		if first, explained := explainedBy[folder]; explained {
			fmt.Fprintf(&sections, "Its assumptions, guarantees and cost are under %s.\n", formatLink(first))
		} else {
			explainedBy[folder] = a.Name
			sections.Write(new(comment.Printer).Markdown(new(comment.Parser).Parse(code.about[folder])))
		}
		fmt.Fprintf(&sections, "\n- Code: [impls/%[1]s](../impls/%[1]s)\n%s", folder, formatFacts(t, &a))
		for _, flawed := range all {
			if flaw, ok := strings.CutPrefix(flawed.Name, a.Name+"+"); ok {
				fmt.Fprintf(&sections, "- Flaw `+%s`: %s\n", flaw, escapeMarkdown(flawed.Summary))
			}
		}
	}
	return introduction + "\n| Algorithm | Tolerates | Messages |\n|---|---|---|\n" + table.String() + sections.String()
}

func formatFacts(t *testing.T, a *harness.Algorithm) string {
	graph := fmt.Sprintf("topology `%s`", cmp.Or(a.Topology, topology.Complete))
	if a.Topology.Size() > 0 || a.TopologyOf != nil {
		graph = "a graph of its own"
	}
	if a.AnyTopology {
		graph += " or another"
	}
	lines := fmt.Sprintf("- Runs on: %s, %d by default; %s\n", a.Sizes.Describe(0), a.Sizes.Usual(), graph)
	var layers, checks []string
	for _, layer := range a.Layers {
		layers = append(layers, layer.Name)
	}
	if len(layers) > 0 {
		lines += "- Stands on: " + strings.Join(layers, ", ") + "\n"
	}
	for _, check := range slices.Concat(a.Workload.Checks, a.Checks) {
		// A check gives its name only with a verdict.
		checks = append(checks, "`"+check.Judge(t.Context(), &workloads.Run{Nodes: a.Sizes.Usual()}).Name+"`")
	}
	lines += "- Checks: " + strings.Join(checks, ", ") + "\n"
	for _, o := range a.Options {
		lines += fmt.Sprintf("- Option `%s`: %s\n", strings.TrimSuffix(o.Name+"="+o.Default, "="), escapeMarkdown(o.Help))
	}
	return lines
}

var escapeMarkdown = strings.NewReplacer("|", `\|`, "*", `\*`, "_", `\_`, "<", "&lt;").Replace

func formatLink(name string) string {
	return fmt.Sprintf("[`%s`](#%s)", name, strings.ReplaceAll(name, "/", ""))
}

type sourceIndex struct {
	about    map[string]string // each folder's package comment
	folderOf map[string]string // of each string that the code spells out
}

func readSource(t *testing.T) sourceIndex {
	code := sourceIndex{map[string]string{}, map[string]string{}}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return err
		}
		code.about[path.Dir(name)] += file.Doc.Text()
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value)
				code.folderOf[value] = cmp.Or(code.folderOf[value], path.Dir(name))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return code
}
