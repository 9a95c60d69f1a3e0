package cli

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"example.com/squall/internal/atomicfile"
	"example.com/squall/reports"
)

const squallModule = "example.com/squall"

// starterFiles holds the files of a new module. Their ending keeps Go's tools from taking them for part of this one.
//
//go:embed all:starter
var starterFiles embed.FS

// A moduleScaffold is what "chaos new" writes.
type moduleScaffold struct {
	Dir    string `json:"dir"`
	Module string `json:"module"`
	Squall string `json:"squall"` // the source that it builds against
	impl   string // the name of its algorithm and of its package
}

func (a *app) newScaffoldCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "new DIR", Short: "Write a module for your own algorithm: a node, its tests and a CI file", Args: requireArgumentCount(1, 1),
		Example: "  chaos new shards && cd shards && go test",
	}
	var m moduleScaffold
	command.Flags().StringVar(&m.Module, "module", "", "the module's `path` (default: example.com/ and the folder's name)")
	command.Flags().StringVar(&m.Squall, "squall", "", "the `folder` of Squall to build against, a clone or an unpacked archive (default: the one that this program came from)")
	command.RunE = func(_ *cobra.Command, args []string) error {
		m.Dir = args[0]
		if m.Dir == "" || a.outputDirectory != "" {
			return fmt.Errorf("name the folder in the argument, and not with --out: %s", command.UseLine())
		}
		if err := cmp.Or(m.resolveNames(), m.findSquall()); err != nil {
			return err
		}
		if err := a.reserveOutputDirectory(m.Dir); err != nil {
			return err
		}
		if err := m.writeFiles(); err != nil {
			return err
		}
		if a.json {
			return reports.WriteJSONLines(a.stdout, m)
		}
		_, err := fmt.Fprint(a.stdout, reports.Sanitize(fmt.Sprintf(
			"Wrote the module %s. It builds against %s.\nRun \"go test\" in %s, and start with node.go.\n", m.Module, m.Squall, m.Dir)))
		return err
	}
	return command
}

var (
	invalidModuleCharacters = regexp.MustCompile(`[^a-z0-9]+`)
	// These mean something else to Go, to the module's commands or to YAML.
	reservedPackageNames = []string{"main", "init", "documentation", "cli", "null", "true", "false"}
)

func (m *moduleScaffold) resolveNames() error {
	dir, err := filepath.Abs(m.Dir)
	if err != nil {
		return err
	}
	name := strings.Trim(invalidModuleCharacters.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-"), "-")
	m.Module = cmp.Or(m.Module, "example.com/"+cmp.Or(name, "shards"))
	m.impl = strings.ReplaceAll(name, "-", "")
	if !token.IsIdentifier(m.impl) || slices.Contains(reservedPackageNames, m.impl) {
		m.impl = "shards"
	}
	if m.Module == squallModule {
		return fmt.Errorf("%s is Squall's own path; give another with --module", m.Module)
	}
	if err := module.CheckImportPath(m.Module); err != nil {
		return fmt.Errorf("%w; give a path such as example.com/shards with --module", err)
	}
	return nil
}

// findSquall looks around this program, and then where it was compiled.
func (m *moduleScaffold) findSquall() (err error) {
	if m.Squall != "" {
		if !isSquallModule(m.Squall) {
			return fmt.Errorf("--squall: %s has no go.mod of the module %s", m.Squall, squallModule)
		}
		m.Squall, err = filepath.Abs(m.Squall)
		return err
	}
	program, _ := os.Executable()
	program, _ = filepath.EvalSymlinks(program) // it may be linked into a folder of the PATH
	_, source, _, _ := runtime.Caller(0)
	for _, dir := range []string{program, source} {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isSquallModule(dir) {
				m.Squall = filepath.Clean(dir)
				return nil
			}
		}
	}
	return errors.New("a new module builds against Squall's source, which is not where this program is or was built; name a clone or an unpacked release archive with --squall")
}

func isSquallModule(dir string) bool {
	data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && modfile.ModulePath(data) == squallModule
}

func (m *moduleScaffold) writeFiles() error {
	goMod, modErr := m.buildGoMod()
	goSum, sumErr := os.ReadFile(filepath.Join(m.Squall, "go.sum"))
	if err := cmp.Or(modErr, sumErr); err != nil {
		return err
	}
	if err := cmp.Or(m.writeFile("go.mod", goMod), m.writeFile("go.sum", goSum)); err != nil {
		return err
	}
	fill := strings.NewReplacer("MODULE", m.Module, "IMPL", m.impl)
	return fs.WalkDir(starterFiles, "starter", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := starterFiles.ReadFile(path)
		name := strings.TrimSuffix(strings.TrimPrefix(path, "starter/"), ".tmpl")
		return cmp.Or(err, m.writeFile(name, []byte(fill.Replace(string(content)))))
	})
}

func (m *moduleScaffold) writeFile(name string, content []byte) error {
	path := filepath.Join(m.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, content)
}

// buildGoMod repeats Squall's requirements, so that the module builds without "go mod tidy".
func (m *moduleScaffold) buildGoMod() ([]byte, error) {
	path := filepath.Join(m.Squall, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	squall, err := modfile.ParseLax(path, data, nil)
	if err != nil {
		return nil, err
	}
	requirements := []*modfile.Require{{Mod: module.Version{Path: squallModule, Version: "v0.0.0"}}}
	for _, r := range squall.Require {
		requirements = append(requirements, &modfile.Require{Mod: r.Mod, Indirect: true})
	}
	file := new(modfile.File)
	err = file.AddModuleStmt(m.Module)
	if squall.Go != nil {
		err = errors.Join(err, file.AddGoStmt(squall.Go.Version))
	}
	file.SetRequireSeparateIndirect(requirements)
	err = errors.Join(err, file.AddReplace(squallModule, "", m.Squall, ""))
	file.Cleanup()
	return modfile.Format(file.Syntax), err
}
