package reports

import (
	"compress/gzip"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"strings"
	"sync"

	"example.com/squall/checkers"
	"example.com/squall/internal/plot"
)

//go:embed page
var pageFiles embed.FS

// getPageTemplates are parsed on first use: every node is this program started again.
var getPageTemplates = sync.OnceValue(func() *template.Template {
	read := func(name string) string {
		text, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			panic(err) // it is embedded
		}
		return string(text)
	}
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(read("page.css")) },
		"script":  func(name string) template.JS { return template.JS(read(name)) },
		"painter": func() template.JS { return template.JS(plot.Script) },
	}).ParseFS(pageFiles, "page/*.html"))
})

// A heading is the top of a page.
type heading struct {
	Title   string
	Verdict checkers.Verdict
	Badge   string
	Facts   []fact
	Remarks []string
}

type fact struct{ Name, Value string }

type pageTable struct {
	Header []string
	Rows   [][]string
}

type pageChart struct {
	Name, Caption string
	SVG           template.HTML // package plot has escaped all the text in it
	// Samples is the packed CSV, or "" if it was too large for the page.
	Samples string
}

// maxSampleBytes is how much CSV a page keeps for one figure.
const maxSampleBytes = 400 << 10

func toPageChart(f Chart) pageChart {
	shown := toPageChartWithoutSamples(f)
	if samples, err := compressToBase64(func(w io.Writer) error { return f.WriteSamples(&limitedWriter{w, maxSampleBytes}) }); err == nil {
		shown.Samples = samples
	}
	return shown
}

func toPageChartWithoutSamples(f Chart) pageChart {
	return pageChart{Name: f.Name, Caption: f.Caption, SVG: template.HTML(f.SVG)}
}

type limitedWriter struct {
	io.Writer
	remaining int
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	w.remaining -= len(p)
	if w.remaining < 0 {
		return 0, errors.New("too large")
	}
	return w.Writer.Write(p)
}

// compressToBase64 returns what is written as gzip in base64, which a page's script unpacks.
// The alphabet is that of URLs, as a template would spell each "+" with five characters.
func compressToBase64(write func(io.Writer) error) (string, error) {
	var text strings.Builder
	encoder := base64.NewEncoder(base64.URLEncoding, &text)
	zipper, err := gzip.NewWriterLevel(encoder, 3)
	if err != nil {
		return "", err
	}
	err = errors.Join(write(zipper), zipper.Close(), encoder.Close())
	return text.String(), err
}
