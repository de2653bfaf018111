package console

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/returnrate"
)

const (
	// chartBars is how many merchants each limit's chart shows: its worst.
	chartBars = 8
	// returnRows keeps the codes beneath the table within reach.
	returnRows = 15
)

// chart is one limit. Its scale ends at twice the limit, so that the limit
// stands at the same place in all three.
type chart struct {
	returnrate.Limit
	Bars []bar
	// More counts the merchants with such returns and no bar.
	More int
}

type bar struct {
	Merchant ops.MerchantReturns
	returnrate.Rate
}

func (c chart) End() returnrate.Share { return 2 * c.Max }

// At is a share's place on the scale, as an SVG length.
func (c chart) At(s returnrate.Share) string {
	return fmt.Sprintf("%.1f%%", 100*float64(min(s, c.End()))/float64(c.End()))
}

// Margin is the width between the warning and the limit.
func (c chart) Margin() string { return c.At(c.Max - c.Warning()) }

func chartsOf(merchants []ops.MerchantReturns) (charts []chart) {
	for i, limit := range returnrate.Limits {
		var bars []bar
		for _, m := range merchants {
			if m.Rates[i].Returns > 0 {
				bars = append(bars, bar{m, m.Rates[i]})
			}
		}
		slices.SortStableFunc(bars, func(a, b bar) int { return b.Compare(a.Rate) })
		shown := min(len(bars), chartBars)
		charts = append(charts, chart{limit, bars[:shown], len(bars) - shown})
	}
	return charts
}

func (c *Console) returns(r *http.Request) (view, error) {
	merchant := r.FormValue("merchant")
	returns, err := c.ops.Returns(r.Context(), merchant)
	if err != nil {
		return view{}, err
	}
	from, _ := strconv.Atoi(r.FormValue("from")) // anything else is the first page
	from = min(max(from, 0), len(returns.Merchants))
	rows, next := returns.Merchants[from:], 0
	if len(rows) > returnRows {
		rows, next = rows[:returnRows], from+returnRows
	}
	return view{Template: "returns", Title: "Returns", Section: "Returns", Data: struct {
		Sum        *ops.Returns
		Merchant   string
		Charts     []chart
		Rows       []ops.MerchantReturns
		From, Next int
	}{returns, merchant, chartsOf(returns.Merchants), rows, from, next}}, nil
}
