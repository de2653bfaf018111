// Package console shows what package ops does, as pages rendered on the server.
// They load nothing from elsewhere and run no script.
//
// A new page is a template, a function that returns its [view], and a route in
// [New]. One with a tab of its own also goes in [sections].
package console

import (
	"crypto/rand"
	"net/http"

	"github.com/achrelay/achrelay/internal/ops"
)

// Console serves one operator, who holds its token.
type Console struct {
	ops    *ops.Operator
	token  string
	cookie string
	routes http.Handler
}

// sections are the navigation's tabs.
var sections = []struct{ Name, Path string }{
	{"Overview", "/"}, {"Triage", "/triage"}, {"Merchants", "/merchants"}, {"Returns", "/returns"},
}

// New makes a console with a token of its own. Serve it on loopback only.
func New(o *ops.Operator) *Console {
	// Browsers share cookies between ports, so each console names its own.
	c := &Console{ops: o, token: rand.Text(), cookie: "achrelay-" + rand.Text()[:8]}
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.Handle("GET /{$}", c.page(c.overview))
	mux.Handle("GET /payment", c.page(c.payment))
	mux.Handle("GET /triage", c.page(c.triage))
	mux.Handle("GET /triage/{cause}", c.page(c.group))
	mux.Handle("GET /triage/{cause}/{verb}", c.page(c.confirm))
	mux.Handle("GET /merchants", c.page(c.merchants))
	mux.Handle("GET /returns", c.page(c.returns))
	mux.Handle("GET /", c.page(missing))
	mux.Handle("POST /triage/{cause}/{verb}", c.action(c.mendGroup))
	mux.Handle("POST /payment/{verb}", c.action(c.mendItem))
	mux.Handle("POST /pause", c.action(c.pause))
	mux.Handle("POST /resume", c.action(c.resume))
	mux.Handle("POST /reconcile", c.action(c.reconcile))
	c.routes = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxFormBytes))
	return c
}

// URL is where to start, given the address that the console is served on.
func (c *Console) URL(base string) string { return base + "/?token=" + c.token }
