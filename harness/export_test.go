package harness

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// UpdateChecksums rewrites the checksums in the manifest of dir to match the files as they are now.
func UpdateChecksums(dir string) error {
	manifestPath := filepath.Join(dir, manifestFile)
	text, err := os.ReadFile(manifestPath)
	if err != nil {
		return err
	}
	for key, name := range map[string]string{"scenario": scenarioFile, "schedule": scheduleFile, "history": historyFile, "trace": traceFile} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		checksum := computeChecksum(content)
		line := fmt.Appendf(nil, "  %s: {lines: %d, hash: %q}", key, checksum.Lines, checksum.Hash)
		text = regexp.MustCompile(`(?m)^  `+key+`: .*$`).ReplaceAllLiteral(text, line)
	}
	covered, _, _ := bytes.Cut(text, []byte(checksumKey))
	return os.WriteFile(manifestPath, fmt.Appendf(covered, "%s%q\n", checksumKey, computeChecksum(covered).Hash), 0o666)
}
