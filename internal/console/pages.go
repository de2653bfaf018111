package console

import (
	"fmt"
	"net/http"
	"time"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/store"
)

const pageSize = 50

var errNoPage = fmt.Errorf("this page was %w", ops.ErrNotFound)

func missing(*http.Request) (view, error) { return view{}, errNoPage }

func (c *Console) overview(r *http.Request) (view, error) {
	status, err := c.ops.Status(r.Context())
	v := view{Template: "overview", Title: "Overview", Section: "Overview", Data: status}
	if !r.URL.Query().Has("still") {
		v.Reload = "/"
	}
	return v, err
}

func (c *Console) payment(r *http.Request) (view, error) {
	p, err := c.ops.Trace(r.Context(), r.FormValue("id"))
	return view{Template: "payment", Title: "Payment", Data: p}, err
}

func (c *Console) triage(r *http.Request) (view, error) {
	groups, err := c.ops.Groups(r.Context())
	return view{Template: "triage", Title: "Triage", Section: "Triage", Data: groups}, err
}

// cause reads the advice and the count for the cause in the path.
func (c *Console) cause(r *http.Request) (g ops.Group, err error) {
	if g.Advice, err = ops.AdviceFor(store.Cause(r.PathValue("cause"))); err == nil {
		g.Count, err = c.ops.CountParked(r.Context(), g.Cause)
	}
	return g, err
}

func (c *Console) group(r *http.Request) (view, error) {
	g, err := c.cause(r)
	if err != nil {
		return view{}, err
	}
	page, err := c.ops.Parked(r.Context(), g.Cause, r.FormValue("from"), pageSize)
	return view{Template: "group", Title: g.Title, Section: "Triage", Data: struct {
		ops.Group
		ops.ParkedPage
		From string
	}{g, page, r.FormValue("from")}}, err
}

// confirm states a bulk action's reach.
func (c *Console) confirm(r *http.Request) (view, error) {
	verb := r.PathValue("verb")
	if verb != "retry" && verb != "discard" {
		return view{}, errNoPage
	}
	counted := c.ops.Now()
	g, err := c.cause(r)
	return view{Template: "confirm", Title: capital(verb), Section: "Triage", Data: struct {
		ops.Group
		Verb, Counted string
	}{g, verb, counted.Format(time.RFC3339Nano)}}, err
}

type merchantRow struct {
	*store.Merchant
	State, Why string
}

func (c *Console) merchants(r *http.Request) (view, error) {
	page, err := c.ops.Merchants(r.Context(), r.FormValue("from"), pageSize)
	rows := make([]merchantRow, len(page.Merchants))
	for i, m := range page.Merchants {
		rows[i].Merchant = m
		rows[i].State, rows[i].Why = ops.Standing(m, c.ops.Now())
	}
	return view{Template: "merchants", Title: "Merchants", Section: "Merchants", Data: struct {
		ops.MerchantPage
		Rows []merchantRow
		From string
	}{page, rows, r.FormValue("from")}}, err
}
