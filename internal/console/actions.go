package console

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/store"
)

func (c *Console) mendGroup(r *http.Request) (outcome, error) {
	counted, err := time.Parse(time.RFC3339Nano, r.PostFormValue("counted"))
	if err != nil {
		return outcome{}, ops.Refuse("a bulk action starts from the page that states its reach")
	}
	s, err := c.ops.SelectParked(r.Context(), store.Cause(r.PathValue("cause")))
	if err != nil {
		return outcome{}, err
	}
	s.ParkedBy = counted
	notice, err := c.mend(r, s)
	return outcome{"/triage", notice}, err
}

func (c *Console) mendItem(r *http.Request) (outcome, error) {
	key := store.Key{Payment: r.PostFormValue("payment"), Name: r.PostFormValue("item")}
	if key.Payment == "" || key.Name == "" {
		return outcome{}, ops.Refuse("the form names no item")
	}
	if r.PathValue("verb") != "resolve" {
		notice, err := c.mend(r, ops.Only(key))
		return outcome{paymentPath(key.Payment), notice}, err
	}
	v := ops.Verdict{Ref: r.PostFormValue("ref"), Note: r.PostFormValue("note")}
	switch r.PostFormValue("verdict") {
	case "arrived":
		v.Arrived = true
	case "discard":
		v.Discard = true
	case "resend":
	default:
		return outcome{}, ops.Refuse("choose what the vendor says")
	}
	return outcome{paymentPath(key.Payment), "Resolved. The submission worker will finish it."}, c.ops.Resolve(r.Context(), key, v)
}

func (c *Console) mend(r *http.Request, s ops.Selection) (notice string, err error) {
	var result ops.Result
	switch r.PathValue("verb") {
	case "retry":
		notice = "Retried "
		result, err = c.ops.Retry(r.Context(), s, nil)
	case "discard":
		notice = "Discarded "
		result, err = c.ops.Discard(r.Context(), s, r.PostFormValue("reason"), nil)
	default:
		return "", errNoPage
	}
	notice += ops.Several(result.Changed, "item") + "."
	if n := len(result.Skipped); n > 0 {
		notice += fmt.Sprintf(" Left %d alone, the first because %s.", n, result.Skipped[0].Reason)
	}
	if err != nil && result.Changed > 0 {
		err = fmt.Errorf("%s Then: %w", notice, err)
	}
	return notice, err
}

// target reads what a form names, and the page that shows it.
func target(r *http.Request) (t ops.Target, path string) {
	if t = (ops.Target{Worker: r.PostFormValue("worker"), Merchant: r.PostFormValue("merchant")}); t.Merchant == "" {
		return t, "/"
	}
	return t, "/merchants?from=" + url.QueryEscape(r.PostFormValue("from"))
}

func (c *Console) pause(r *http.Request) (outcome, error) {
	t, path := target(r)
	_, err := c.ops.Pause(r.Context(), t, "")
	return outcome{path, "Paused " + t.String() + ". Its work waits, and nothing is lost."}, err
}

func (c *Console) resume(r *http.Request) (outcome, error) {
	t, path := target(r)
	_, err := c.ops.Resume(r.Context(), t, "")
	return outcome{path, "Resumed " + t.String() + "."}, err
}

func (c *Console) reconcile(r *http.Request) (outcome, error) {
	t, path := target(r)
	asked, err := c.ops.Reconcile(r.Context(), t.Merchant, time.Time{})
	if err != nil {
		return outcome{}, err
	}
	return outcome{path, "Asked for " + ops.Several(len(asked.Waiting), "report") + ". The reconciler starts on its next run."}, nil
}
