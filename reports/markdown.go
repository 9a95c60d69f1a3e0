package reports

import (
	"io"
	"regexp"
	"strings"
)

// renderMarkdownTable writes rows under a header, as a table of GitHub's Markdown. Every cell stays text.
func renderMarkdownTable(w io.Writer, header []string, rows [][]string) error {
	var text strings.Builder
	line := func(cells []string) {
		text.WriteString("| " + strings.Join(mapSlice(cells, escapeMarkdownInline), " | ") + " |\n")
	}
	line(header)
	text.WriteString("|" + strings.Repeat("---|", len(header)) + "\n")
	for _, row := range rows {
		line(row)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

var escapeMarkdownInline = func() func(string) string {
	pairs := []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", "<br>"}
	for _, r := range "\\`*_[]|~$#" {
		pairs = append(pairs, string(r), `\`+string(r))
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string { return replacer.Replace(Sanitize(text)) }
}()

// blockMarkerPattern is what would start a list, or underline a heading.
var blockMarkerPattern = regexp.MustCompile(`^(?:([=+-])|(\d+)([.)])(\s|$))`)

// escapeMarkdown escapes a user's text for a paragraph, a heading or a list item.
func escapeMarkdown(text string) string {
	return blockMarkerPattern.ReplaceAllString(escapeMarkdownInline(strings.TrimSpace(text)), `$2\$1$3$4`)
}

// formatCodeBlock returns a block that shows the text as it is, whatever fences it holds.
func formatCodeBlock(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "text\n" + strings.TrimSuffix(Sanitize(text), "\n") + "\n" + fence + "\n"
}
