package history

import (
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestMisspelledFieldsThatChangeAVerdictAreRejected(t *testing.T) {
	for fields, refused := range map[string]bool{
		`"vaule": 1`: true, `"Values": 1`: true, `"value": 1, "kye": "a"`: true,
		`"value": 1, "values": 1`: false, `"key": "a", "ky": 1`: false, `"keys": ["a"]`: false, `"valid": true`: false,
		`"key1": "a", "key2": "b"`: false, `"key?": true`: false, `"value'": 1`: false, `"key ": "a"`: true,
	} {
		_, err := Read(strings.NewReader(`{"process": 0, "type": "ok", "f": "read", `+fields+"}"), JSONL)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "rename the field") {
			t.Errorf("%s: %v", fields, err)
		}
	}
}

// A terabyteFile is a file that claims that size.
type terabyteFile struct {
	fs.File
	fs.FileInfo
}

func (t terabyteFile) Stat() (fs.FileInfo, error) { return t, nil }
func (terabyteFile) Size() int64                  { return 1 << 40 }

func TestAFileOfFarTooManyEventsIsRefusedByItsStart(t *testing.T) {
	start := bytes.Repeat([]byte("0 :invoke :read nil\n"), 1<<20)
	file, _ := fstest.MapFS{"h": {Data: start}}.Open("h")
	if _, err := Read(terabyteFile{File: file}, Log); err == nil || !strings.Contains(err.Error(), "more events than the limit") {
		t.Error(err)
	}
}
