package abd

import (
	"encoding/json"
	"io"
)

// A record is a line of the log. A plain crash keeps just what was synced, so there is no checksum.
// To survive disk faults there would have to be.
type record struct {
	Key     int
	Version version
}

func (s *server) readLog() {
	s.copies, s.log = map[int]version{}, s.Open("log")
	for records := json.NewDecoder(io.NewSectionReader(s.log, 0, s.log.Size())); records.More(); {
		var r record
		must(records.Decode(&r))
		s.adopt(r)
	}
}

// keep calls done once this version, or a newer one, is on the disk.
func (s *server) keep(key int, v version, done func()) {
	if !v.newerThan(s.copies[key]) {
		done()
		return
	}
	r := record{key, v}
	must(json.NewEncoder(io.NewOffsetWriter(s.log, s.log.Size())).Encode(r))
	s.sync(s.log, func(err error) {
		must(err)
		s.adopt(r)
		done()
	})
}

func (s *server) adopt(r record) {
	if r.Version.newerThan(s.copies[r.Key]) {
		s.copies[r.Key] = r.Version
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
