package textfile

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// EscapeControls writes each control character other than tab and line feed as \uXXXX, and
// invalid UTF-8 as U+FFFD, so that a terminal displays the text instead of interpreting it.
// Compact JSON keeps its value, because it has such characters only inside strings.
func EscapeControls(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if needsEscape(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func needsEscape(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
