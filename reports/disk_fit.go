package reports

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/squall/disk/measure"
	"example.com/squall/disk/storage"
)

// NewDiskMeasurementReport returns the report of measurements of one workload.
func NewDiskMeasurementReport(all []measure.Measurement) Report {
	return Report{
		FormatJSON: func(w io.Writer) error { return WriteJSONLines(w, all...) },
		FormatTable: func(w io.Writer) error {
			workload := all[0].Workload()
			fmt.Fprintln(w, workload.String())
			return writeTable(w, []string{"depth", "IOPS", "mean", "p99"}, mapSlice(all, formatMeasurementCells))
		},
	}
}

func formatMeasurementCells(m measure.Measurement) []string {
	return []string{strconv.Itoa(m.Depth), formatRate(m.IOPS), formatLatency(m.Mean), formatLatency(m.P99)}
}

// WriteDiskModel writes a model as a file that can be read again.
func WriteDiskModel(w io.Writer, m *storage.Model) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(m); err != nil {
		return err
	}
	return encoder.Close()
}

// NewDiskFitReport returns the report of a fit. As text it is the model's file, with the errors in its comments.
func NewDiskFitReport(f *measure.Fit) Report {
	type point struct {
		measure.Measurement
		Runs    int                     `json:"runs"`
		Error   measure.RelativeErrors  `json:"error"`
		HeldOut *measure.RelativeErrors `json:"held_out_error,omitempty"`
	}
	return Report{
		FormatJSON: func(w io.Writer) error {
			var model strings.Builder
			if err := WriteDiskModel(&model, f.Model); err != nil {
				return err
			}
			worst := 0.0
			for _, p := range f.Points {
				worst = max(worst, math.Abs(p.Error.IOPS), math.Abs(p.Error.Mean), math.Abs(p.Error.P99))
			}
			return WriteJSONLines(w, struct {
				Model    string   `json:"model"`
				Worst    float64  `json:"worst_error"`
				Points   []point  `json:"points"`
				Warnings []string `json:"warnings,omitempty"`
			}{model.String(), worst, mapSlice(f.Points, func(p measure.Point) point { return point{p.Measurement, p.RunCount, p.Error, p.HeldOut} }), f.Warnings})
		},
		FormatTable: func(w io.Writer) error {
			var text strings.Builder
			fmt.Fprintf(&text, "Fitted to %v. Errors are those of IOPS, mean and p99.\n", &f.Workload)
			err := writeTable(&text, []string{"depth", "IOPS", "mean", "p99", "runs", "error", "error if this depth is left out"}, mapSlice(f.Points, func(p measure.Point) []string {
				return append(formatMeasurementCells(p.Measurement), strconv.Itoa(p.RunCount), formatErrorsCell(&p.Error), formatErrorsCell(p.HeldOut))
			}))
			if err != nil {
				return err
			}
			for line := range strings.Lines(text.String()) {
				fmt.Fprint(w, "# ", line)
			}
			return WriteDiskModel(w, f.Model)
		},
	}
}

func formatErrorsCell(e *measure.RelativeErrors) string {
	if e == nil {
		return "-"
	}
	return strings.Join(mapSlice([]float64{e.IOPS, e.Mean, e.P99}, formatSignedPercent), " ")
}
