package main

import (
	"bytes"
	"image/color"
	"os"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// inks stay apart for colour-blind readers.
var inks = []color.Color{color.RGBA{0, 114, 178, 255}, color.RGBA{0, 158, 115, 255}, color.RGBA{213, 94, 0, 255}}

// plotWindows draws what the pages felt, beside how the backlog went. The
// first window's twin stands for the idle web tier.
func plotWindows(path string, windows []settled) error {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	pages := newPanel("Page latency while the backlog drains", "Percentile of pages", "Milliseconds")
	backlog := newPanel("Events waiting", "Seconds since the first delivery", "Events")
	pages.Legend.Top, pages.Legend.Left, pages.Legend.XOffs, pages.Legend.Padding = true, true, 8, 3
	for i, w := range windows {
		style := draw.LineStyle{Color: inks[i], Width: 2}
		latency := &plotter.Line{XYs: percentiles(w.pages), LineStyle: style}
		pages.Add(latency)
		pages.Legend.Add(w.name, latency)
		backlog.Add(&plotter.Line{XYs: waiting(w.events), LineStyle: style})
	}
	idle := &plotter.Line{XYs: percentiles(windows[0].idle), LineStyle: draw.LineStyle{Color: color.Black, Width: 1, Dashes: []vg.Length{3, 3}}}
	pages.Add(idle)
	pages.Legend.Add("Idle", idle)
	pages.X.Min, pages.X.Max, pages.Y.Min, pages.Y.Max = 0, 100, 0, 1.3*pages.Y.Max

	svg := vgsvg.New(720, 290)
	canvas := draw.New(svg)
	canvas.SetColor(color.White) // or a dark page would hide the text
	canvas.Fill(canvas.Path())
	panels := plot.Align([][]*plot.Plot{{pages, backlog}}, draw.Tiles{Rows: 1, Cols: 2, PadX: 24, PadTop: 8, PadBottom: 8, PadLeft: 8, PadRight: 16}, canvas)
	pages.Draw(panels[0][0])
	backlog.Draw(panels[0][1])
	var out bytes.Buffer
	if _, err := svg.WriteTo(&out); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}

func newPanel(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{225}
	p.Add(grid)
	return p
}

func percentiles(pages spans) (points plotter.XYs) {
	latencies := pages.latencies()
	for p := 1; p < 100; p++ {
		points = append(points, plotter.XY{X: float64(p), Y: percentile(latencies, p)})
	}
	return points
}

func waiting(events spans) plotter.XYs {
	begin, left := events.begin(), len(events)
	points := plotter.XYs{{Y: float64(left)}}
	for some := range slices.Chunk(events, 1+len(events)/100) {
		left -= len(some)
		points = append(points, plotter.XY{X: some[len(some)-1].ended.Sub(begin).Seconds(), Y: float64(left)})
	}
	return points
}
