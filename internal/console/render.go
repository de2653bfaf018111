package console

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/ops"
)

//go:embed templates static
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"plain": ops.Plain, "several": ops.Several, "dollars": money.Dollars, "payment": paymentPath,
	"number":   func(n int) ops.Count { return ops.Count{N: n} },
	"since":    func(now, t time.Time) string { return ops.Span(now.Sub(t)) },
	"sentence": func(s string) string { return ops.Plain(capital(s)) },
}).ParseFS(files, "templates/*.html"))

func capital(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

func paymentPath(id string) string { return "/payment?id=" + url.QueryEscape(id) }

// view is one page's own part.
type view struct {
	Template, Title, Section string
	// Reload, if set, is what the browser loads after a few seconds.
	Reload string
	Data   any
}

// frame is what a template gets.
type frame struct {
	view
	Stage, Operator, Notice string
	Now                     time.Time
	Sections                any
	// Pulse is nil if it could not be read.
	Pulse *ops.Pulse
}

// page serves a view, and reads the health strip meanwhile.
func (c *Console) page(read func(*http.Request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		pulse := make(chan *ops.Pulse, 1)
		go func() {
			p, _ := c.ops.Pulse(r.Context()) // the page itself reports an outage
			pulse <- p
		}()
		v, err := read(r)
		status := http.StatusOK
		if err != nil {
			v, status = problem(err)
		}
		f := frame{view: v, Stage: c.ops.Stage(), Operator: c.ops.Name, Now: c.ops.Now(), Sections: sections, Pulse: <-pulse}
		if notice, err := r.Cookie(c.noticeCookie()); err == nil {
			f.Notice, _ = url.QueryUnescape(notice.Value)
			setCookie(w, notice.Name, "", -1)
		}
		var html bytes.Buffer
		if err := templates.ExecuteTemplate(&html, v.Template+".html", f); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = html.WriteTo(w)
	}
}

// outcome is where an action leads, and what is said there.
type outcome struct{ path, notice string }

// action runs a form and redirects, so that a reload repeats nothing.
func (c *Console) action(act func(*http.Request) (outcome, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var done outcome
		err := r.ParseForm()
		if err != nil {
			err = ops.Refuse("the form is unreadable: %v", err)
		} else {
			done, err = act(r)
		}
		if err != nil {
			c.page(func(*http.Request) (view, error) { return view{}, err })(w, r)
			return
		}
		setCookie(w, c.noticeCookie(), url.QueryEscape(done.notice), 60)
		http.Redirect(w, r, done.path, http.StatusSeeOther)
	}
}

func (c *Console) noticeCookie() string { return c.cookie + "-notice" }

func problem(err error) (v view, status int) {
	v = view{Template: "problem", Data: err.Error()}
	switch {
	case errors.Is(err, ops.ErrNotFound):
		v.Title, status = "Not found", http.StatusNotFound
	case errors.Is(err, ops.ErrRefused):
		v.Title, status = "Nothing was changed", http.StatusUnprocessableEntity
	default:
		v.Title, status = "A call to AWS failed", http.StatusBadGateway
	}
	return v, status
}
