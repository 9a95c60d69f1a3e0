package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/squall/cluster"
)

// searchPrefix starts a Program.Home that is searched for in the directories above the scenario file and above the working
// directory, as in ".../examples/program". Stored scenarios use it, so that they still run when copied or in another checkout.
const searchPrefix = "..."

// resolveHome returns the absolute Home of program, whose scenario file is in scenarioDirectory. An absolute Home that
// does not exist is searched for only if isStored, since in a scenario that a user wrote it is a typo.
func resolveHome(program *cluster.Program, scenarioDirectory string, isStored bool) (string, error) {
	home := filepath.FromSlash(program.Home)
	requiredFiles := listHomeFiles(program)
	bases := slices.Concat(listSearchBases(scenarioDirectory), listSearchBases("."))
	first, relativeHome, _ := strings.Cut(home, string(filepath.Separator))
	switch {
	case first == searchPrefix:
		if found := searchHome(bases, relativeHome, requiredFiles); found != "" {
			return found, nil
		}
		missing := filepath.Join(slices.Concat([]string{relativeHome}, takeFirst(requiredFiles, 1))...)
		return "", fmt.Errorf("no directory above this file or above the working directory has %s; "+
			"run it from the program's checkout, or set home to the program's directory", missing)
	case !filepath.IsAbs(home):
		return filepath.Abs(filepath.Join(scenarioDirectory, home))
	case isStored && len(requiredFiles) > 0 && !fileExists(home):
		// The checkout was moved. The longest suffix of home that matches is the most specific.
		components := strings.Split(home, string(filepath.Separator))
		for start := 1; start <= len(components); start++ {
			if found := searchHome(bases, filepath.Join(components[start:]...), requiredFiles); found != "" {
				return found, nil
			}
		}
	}
	return home, nil
}

// makeHomePortable returns the Home to write in a scenario file in outputDirectory. It starts with searchPrefix if a search from
// outputDirectory, or from one of otherOrigins, leads back to program.Home. Otherwise it stays absolute.
func makeHomePortable(program *cluster.Program, outputDirectory string, otherOrigins ...string) string {
	var bases []string
	for _, origin := range slices.Concat([]string{outputDirectory}, otherOrigins) {
		bases = append(bases, listSearchBases(origin)...)
	}
	requiredFiles := listHomeFiles(program)
	if len(requiredFiles) == 0 {
		return program.Home // a search could not recognize the directory
	}
	for _, root := range listSearchBases(program.Home) {
		relativeHome, err := filepath.Rel(root, program.Home)
		if err == nil && slices.Contains(bases, root) && searchHome(bases, relativeHome, requiredFiles) == program.Home {
			return filepath.ToSlash(filepath.Join(searchPrefix, relativeHome))
		}
	}
	return program.Home
}

// searchHome returns the first base/relativeHome that exists and has all of requiredFiles, or "".
func searchHome(bases []string, relativeHome string, requiredFiles []string) string {
	for _, base := range bases {
		candidate := filepath.Join(base, relativeHome)
		isMissing := func(file string) bool { return !fileExists(filepath.Join(candidate, file)) }
		if fileExists(candidate) && !slices.ContainsFunc(requiredFiles, isMissing) {
			return candidate
		}
	}
	return ""
}

// listSearchBases returns directory and its ancestors, nearest first. In a Git checkout the root comes
// first and nothing above it is listed, so a search never finds the files of another project.
func listSearchBases(directory string) (bases []string) {
	current, err := filepath.Abs(directory)
	for err == nil && !slices.Contains(bases, current) {
		if fileExists(filepath.Join(current, ".git")) {
			return slices.Insert(bases, 0, current)
		}
		bases = append(bases, current)
		current = filepath.Dir(current)
	}
	return bases
}

var (
	// homeTemplatePath matches "{{.Home}}/server.py" if the path has no further template action.
	homeTemplatePath = regexp.MustCompile(`\{\{\s*\.Home\s*\}\}/([^{\s]+)$`)
	// relativeCommandPath matches a command such as "./client.py" or "bin/server".
	relativeCommandPath = regexp.MustCompile(`^[^/{][^{]*/[^{]+$`)
)

// listHomeFiles returns the paths under Home that the program's commands name: the first of each
// command, which is its executable or its interpreter's script. Later ones may be files that the command creates.
func listHomeFiles(program *cluster.Program) (files []string) {
	commands := [][]string{program.Client}
	for _, server := range program.Servers {
		if server.Image == "" {
			commands = append(commands, server.Command, server.Ready.Command)
		}
	}
	for _, command := range commands {
		for index, argument := range command {
			if match := homeTemplatePath.FindStringSubmatch(argument); match != nil {
				files = append(files, match[1])
				break
			}
			if index == 0 && relativeCommandPath.MatchString(argument) {
				files = append(files, argument)
				break
			}
		}
	}
	return files
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isStored reports whether the scenario's file has all the keys that storing a run adds.
func (s *Scenario) isStored() bool {
	isMissing := func(key string) bool { return s.lines[key] == 0 }
	return !slices.ContainsFunc([]string{"on", "seed", "nodes", "latency", "duration"}, isMissing)
}

// withPortableHome returns the scenario as it is stored in outputDirectory; see [makeHomePortable].
func (s Scenario) withPortableHome(outputDirectory string, otherOrigins ...string) *Scenario {
	if s.Program != nil {
		program := *s.Program
		program.Home = makeHomePortable(s.Program, outputDirectory, otherOrigins...)
		s.Program = &program
	}
	return &s
}
