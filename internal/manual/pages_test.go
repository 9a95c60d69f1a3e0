// Package manual_test holds the README and the docs to what the product does:
// their links lead somewhere, and their commands run as they are shown.
package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
)

const root = "../.."

// A page is what a Markdown file has that can go out of date.
type page struct {
	path     string // from the root
	links    []string
	anchors  []string
	commands []command
	mentions []string // code in running text and in tables
}

// A command is a line of a code block. After a "$" prompt it has the lines below it as its output.
type command struct {
	line   string
	output []string
}

func readManual(t *testing.T) (pages []*page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md", "examples/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, parsePage(strings.TrimPrefix(filepath.ToSlash(path), root+"/"), source))
		}
	}
	if len(pages) == 0 {
		t.Fatal("no page was found")
	}
	return pages
}

// nonAnchorCharacters is what GitHub leaves out of a heading's anchor.
var nonAnchorCharacters = regexp.MustCompile(`[^\pL\pN _-]`)

func parsePage(path string, source []byte) *page {
	p := &page{path: path}
	document := parser.New(parser.WithExtensions(extension.NewTableParser())).Parse(source)
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, node.Destination.Value(source))
		case *ast.Image:
			p.links = append(p.links, node.Destination.Value(source))
		case *ast.Heading:
			heading := nonAnchorCharacters.ReplaceAllString(strings.ToLower(extractPlainText(node, source)), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(heading, " ", "-"))
		case *ast.CodeSpan:
			p.mentions = append(p.mentions, extractPlainText(node, source))
		case *ast.CodeBlock:
			p.commands = append(p.commands, parseBlock(node.Value.Str(source))...)
		}
		return ast.WalkContinue, nil
	})
	return p
}

func extractPlainText(node ast.Node, source []byte) (words string) {
	switch leaf := node.(type) {
	case *ast.Text:
		return leaf.Value.Value(source)
	case *ast.CodeSpan:
		return leaf.Value.Value(source)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words += extractPlainText(child, source)
	}
	return words
}

var commandStartPattern = regexp.MustCompile(`^(time |[A-Z_]+=\S+ )*((bin/)?(chaos|bench|disco)|make|go|curl|benchstat) `)

// parseBlock returns nothing for a block of code or data.
func parseBlock(block string) (commands []command) {
	prompted := strings.HasPrefix(block, "$ ")
	if !prompted && !commandStartPattern.MatchString(block) {
		return nil
	}
	for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", "")) {
		line = strings.TrimRight(line, "\r\n")
		if typed, ok := strings.CutPrefix(line, "$ "); ok || !prompted {
			commands = append(commands, command{line: typed})
		} else {
			last := &commands[len(commands)-1]
			last.output = append(last.output, line)
		}
	}
	return commands
}

func TestLinksResolve(t *testing.T) {
	pages := readManual(t)
	linked := map[string]bool{"README.md": true}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(p.path), file))
				linked[target] = true
			}
			hasAnchor := func(other *page) bool { return other.path == target && slices.Contains(other.anchors, anchor) }
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which is no file", p.path, link)
			} else if anchor != "" && !slices.ContainsFunc(pages, hasAnchor) {
				t.Errorf("%s links to %s, which is no heading", p.path, link)
			}
		}
	}
	for _, p := range pages {
		if strings.HasPrefix(p.path, "docs/") && !linked[p.path] {
			t.Errorf("no page links to %s", p.path)
		}
	}
}
