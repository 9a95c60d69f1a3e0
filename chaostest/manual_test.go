package chaostest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newCheckoutRunner returns a reader whose shell has the path of this checkout in SQUALL.
func newCheckoutRunner(t *testing.T) *manualRunner {
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	r := newManualRunner(t)
	r.env = append(r.env, "SQUALL="+checkout, "SQUALL_URL=file://"+checkout)
	return r
}

func TestTutorial(t *testing.T) {
	r := newCheckoutRunner(t)
	r.checkCommandOutput(`go -C "$SQUALL" build -o "$PWD/bin/" ./cmd/chaos`, "")
	r.checkCommandOutput(`export PATH="$PWD/bin:$PATH"`, "")

	// In a release archive the source is around the program, which may be linked from elsewhere.
	r.checkCommandOutput(`mkdir -p unpacked/bin && cp "$SQUALL/go.mod" "$SQUALL/go.sum" unpacked && ln bin/chaos unpacked/bin && ln -s unpacked/bin/chaos link`, "")
	r.checkCommandOutput("./link new other", "Wrote the module example.com/other. It builds against .../unpacked.")

	r.runCodeBlocks(readManualPage(t, "tutorial.md"))
	r.checkCommandOutput(`go vet ./... && test -z "$(gofmt -l .)" && test -f testdata/repeated-write.yaml`, "")
}

// The page quotes only code that is compiled.
func TestLibraryPage(t *testing.T) {
	(&manualRunner{T: t, dir: ".."}).runCodeBlocks(readManualPage(t, "library.md"))
}

func TestRelease(t *testing.T) {
	if os.Getenv("SQUALL_ARCHIVE") == "" {
		t.Skip(`this takes minutes, and an archive: run "make test-release"`)
	}
	fromArchive, fromGit, _ := strings.Cut(readManualPage(t, "install.md"), "## From git")
	unpack := func(t *testing.T) *manualRunner {
		r := newManualRunner(t)
		r.checkCommandOutput(`cp "$SQUALL_ARCHIVE" "$SQUALL_ARCHIVE.sha256" .`, "")
		r.runCodeBlocks(strings.Replace(fromArchive, "$ chaos suite\n", "", 1))
		return r
	}
	t.Run("archive", func(t *testing.T) {
		r := unpack(t)
		r.checkCommandOutput(`cd squall-linux-amd64`, "")
		r.checkCommandOutput(`find . -mindepth 1 -maxdepth 1 ! -name bin -exec rm -r {} +`, "")
		r.checkCommandOutput("chaos suite", "")
	})
	t.Run("git", func(t *testing.T) {
		r := newCheckoutRunner(t)
		modules, _ := r.runShell("go env GOMODCACHE")
		r.env = append(r.env, "GOPATH="+t.TempDir(), "GOMODCACHE="+strings.TrimSpace(string(modules)), "GOBIN=", "GOFLAGS=-buildvcs=auto")
		r.runCodeBlocks(strings.Replace(fromGit, "$ chaos suite\n", "$ rm -rf squall\n$ chaos suite\n", 1))
	})
	t.Run("tutorial", func(t *testing.T) {
		r := unpack(t)
		r.runCodeBlocks(readManualPage(t, "tutorial.md"))
		r.checkCommandOutput("go mod vendor && rm -r ../squall-linux-amd64 && go test ./...", "")
	})
	t.Run("tutorial-go", func(t *testing.T) {
		r := unpack(t)
		r.checkCommandOutput("cd squall-linux-amd64/examples/memberlist", "")
		r.checkCommandOutput("unset GOPROXY; go mod download", "")
		r.runCodeBlocks(readManualPage(t, "tutorial-go.md"))
	})
}
