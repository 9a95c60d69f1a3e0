package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/plot"
)

type storeRow struct {
	Dir, Link, Impl, Badge, Why string
	Verdict                     checkers.Verdict
	Counts                      string
	Whole                       bool // it has a result, and so a page
	Files                       []string
}

// WriteStorePage writes a page that lists the runs in the given folders of a store, with links to their pages and files.
func WriteStorePage(w io.Writer, title string, store fs.FS, dirs []string) error {
	p := struct {
		heading
		Rows []storeRow
	}{Title: title, Verdict: checkers.Unknown, Badge: "no runs", Rows: mapSlice(dirs, func(dir string) storeRow { return newStoreRow(store, dir) })}
	if len(p.Rows) > 0 {
		p.Verdict, p.Badge = p.Rows[0].Verdict, "latest: "+p.Rows[0].Badge
	}
	return getPageTemplates().ExecuteTemplate(w, "store.html", p)
}

func newStoreRow(store fs.FS, dir string) storeRow {
	row := storeRow{Dir: dir, Link: "/" + (&url.URL{Path: dir}).EscapedPath() + "/", Badge: "no result"}
	for _, name := range []string{"results.edn", "history.edn", "node-logs"} {
		if _, err := fs.Stat(store, dir+"/"+name); err == nil {
			row.Files = append(row.Files, name)
		}
	}
	var r harness.Result
	if data, err := fs.ReadFile(store, dir+"/result.json"); err != nil || json.Unmarshal(data, &r) != nil {
		return row
	}
	row.Whole, row.Impl, row.Verdict, row.Badge = true, r.Impl, r.Verdict, r.Verdict.String()
	row.Counts = fmt.Sprintf("%d of %d operations succeeded", r.Ops.OK, r.Ops.Total())
	if len(r.Faults) > 0 {
		row.Counts += "; faults that took effect: " + newRunRow(r.Impl, &r).Faults
	}
	if r.Verdict != checkers.Pass {
		first, _, _ := strings.Cut(formatWorstCheck(&r), "\n")
		row.Why = plot.TruncateText(first, 120)
	}
	return row
}
