package squall

import (
	"os/exec"
	"strings"
	"testing"
)

// importLayers gives the layer of each top-level directory. A package imports only from layers below its own.
var importLayers = map[string]int{
	"cmd": 7, "examples": 7,
	"cli": 6, "chaostest": 6,
	"reports": 5, "impls": 5,
	"harness":   4,
	"workloads": 3, "cluster": 3,
	"nemesis": 2, "checkers": 2, "disk": 2, "placement": 2,
	"node": 1, "history": 1, "trace": 1, "queueing": 1,
	"topology": 0,
}

// testOnlyPackages are the internal packages that only tests and benchmarks use. The others are below every layer.
var testOnlyPackages = map[string]bool{
	"internal/testutil/testnodes": true, "internal/testutil/synthetic": true, "internal/baselines": true, "internal/benchcheck": true, "internal/benchcommands": true,
}

// explainForbiddenImport returns why one package must not import another, or "".
func explainForbiddenImport(importer, imported string) string {
	from, _, _ := strings.Cut(importer, "/")
	to, _, _ := strings.Cut(imported, "/")
	_, placed := importLayers[from]
	switch {
	case imported == "cluster/docker" && from != "cmd":
		return "it would link testcontainers-go into every user's binary"
	case testOnlyPackages[importer]:
	case testOnlyPackages[imported]:
		return "that package is for tests"
	case to == "internal":
	case !placed:
		return "its directory has no layer"
	case from == "harness" && strings.HasPrefix(imported, "cluster/") && imported != "cluster/sim":
		return "the harness knows no runtime but the simulator"
	case from == to && !strings.Contains(importer, "/") && (from == "cluster" || from == "node" || from == "checkers"):
		return "what stands over a package is not imported by it"
	case from != to && importLayers[to] >= importLayers[from]:
		return "that is not a lower layer"
	}
	return ""
}

func TestImportLayers(t *testing.T) {
	const module = "example.com/squall/"
	listing, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		for _, imported := range packages[1:] {
			if imported, ours := strings.CutPrefix(imported, module); ours {
				checked++
				if why := explainForbiddenImport(strings.TrimPrefix(packages[0], module), imported); why != "" {
					t.Errorf("%s imports %s: %s", packages[0], imported, why)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no import was checked")
	}
}

func TestLayersRejectForbiddenImports(t *testing.T) {
	for _, pair := range [][2]string{
		{"node", "cluster"}, {"workloads", "cluster"}, {"harness", "impls/kv"}, {"harness", "cluster/udp"},
		{"cluster", "cluster/sim"}, {"cli", "cluster/docker"}, {"util", "node"}, {"internal/child", "node"}, {"cli", "internal/testutil/testnodes"},
	} {
		if explainForbiddenImport(pair[0], pair[1]) == "" {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}
