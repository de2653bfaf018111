package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	api "github.com/achrelay/achrelay/monolithapi"
)

const secret = "whsec_Y29uZm9ybWFuY2UgdGVzdCBzZWNyZXQ="

// fake is a monolith in memory, correct but for the one flaw that it is given.
type fake struct {
	flaw    string
	keyring api.Keyring
	stall   sync.Once

	mu       sync.Mutex
	seen     map[string]bool
	payments map[string]*fakePayment
}

type fakePayment struct {
	outcome
	amountCents int64
	facts       []api.Event
	failOnce    bool
}

func newFake(flaw string) *fake {
	keyring, _ := api.ParseKeyring(secret)
	return &fake{flaw: flaw, keyring: keyring, seen: map[string]bool{}, payments: map[string]*fakePayment{}}
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch {
	case f.flaw == "redirects to a login":
		http.Redirect(w, r, "/login", http.StatusFound)
	case f.flaw == "answers with a page":
		_, _ = io.WriteString(w, "<html>\n\x1b[2JWelcome"+strings.Repeat("!", 1000))
	case r.URL.Path != api.EventsPath:
		f.serveHook(w, r.URL.Path, body)
	case f.flaw == "rejects unknown fields" && bytes.Contains(body, []byte(`"added_later":`)):
		http.Error(w, "unknown field", http.StatusBadRequest)
	default:
		api.Handler{Keyring: f.keyring, Apply: f.apply, Now: f.misverify(r, body), Log: slog.New(slog.DiscardHandler)}.ServeHTTP(w, r)
	}
}

// misverify bends the request, or the clock that it returns, so that a correct
// handler acts like one that verifies badly.
func (f *fake) misverify(r *http.Request, body []byte) func() time.Time {
	switch f.flaw {
	case "no signature check":
		f.keyring.Sign(r.Header, "any", body, time.Now())
	case "verifies only pings":
		if !bytes.Contains(body, []byte(`"ping"`)) {
			f.keyring.Sign(r.Header, "any", body, time.Now())
		}
	case "no timestamp check":
		seconds, _ := strconv.ParseInt(r.Header.Get("Webhook-Timestamp"), 10, 64)
		return func() time.Time { return time.Unix(seconds, 0) }
	case "reads only the first signature":
		first, _, _ := strings.Cut(r.Header.Get(signatureHeader), " ")
		r.Header.Set(signatureHeader, first)
	case "verifies rewritten JSON":
		var compact bytes.Buffer
		_ = json.Compact(&compact, body)
		r.Body = io.NopCloser(&compact)
	}
	return time.Now
}

func (f *fake) serveHook(w http.ResponseWriter, path string, body []byte) {
	var call hookBody
	_ = json.Unmarshal(body, &call)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch pay := f.payments[call.PaymentID]; {
	case f.flaw == "no hook", path == readPath && pay == nil:
		w.WriteHeader(http.StatusNotFound)
	case path == readPath:
		_, _ = w.Write(encode(pay.outcome))
	default:
		call.FailOnce = call.FailOnce && f.flaw != "no fail_once"
		f.payments[call.PaymentID] = &fakePayment{outcome: outcome{State: "pending"}, amountCents: call.AmountCents, failOnce: call.FailOnce}
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(encode(call))
	}
}

func (f *fake) apply(_ context.Context, e api.Event) error {
	if f.flaw == "slow" {
		f.stall.Do(func() { time.Sleep(api.Timeout + 100*time.Millisecond) })
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.seen[e.EventID] {
		if f.flaw == "refuses repeats" {
			return fmt.Errorf("%w: event_id is taken", api.ErrRefused)
		}
		if f.flaw == "credits every copy" && e.Type == api.Settled {
			f.payments[e.PaymentID].NetCents += e.AmountCents
		}
		return nil
	}
	if f.flaw == "records before it looks" {
		f.seen[e.EventID] = true
	}
	if f.payments[e.PaymentID] == nil && !api.IsUUID(e.PaymentID) && f.flaw != "waits for a provider's payment" {
		f.payments[e.PaymentID] = &fakePayment{}
	}
	pay := f.payments[e.PaymentID]
	if err := f.admit(pay, e); err != nil {
		return err
	}
	return f.book(pay, e)
}

func (f *fake) admit(pay *fakePayment, e api.Event) error {
	switch {
	case f.flaw == "ignores providers" && !api.IsUUID(e.PaymentID), pay == nil && f.flaw == "drops unknown payments":
		return api.ErrIgnored
	case pay == nil, f.flaw == "waits for settled" && e.Type == api.Returned && pay.State == "pending":
		return api.ErrNotYet
	case !slices.Contains(api.FactTypes(), e.Type),
		e.AmountCents != 0 && e.AmountCents != pay.amountCents && f.flaw != "trusts the amount",
		f.flaw == "knows only old codes" && e.Code == "R98":
		return api.ErrRefused
	}
	return nil
}

func (f *fake) book(pay *fakePayment, e api.Event) error {
	if f.flaw == "no row lock" {
		f.seen[e.EventID] = true // a unique index still stops copies
	}
	facts := append(slices.Clone(pay.facts), e)
	next := f.derive(pay.amountCents, facts)
	difference := next.NetCents - pay.NetCents
	if (f.flaw == "check then insert" || f.flaw == "no row lock") && difference != 0 {
		f.mu.Unlock()
		time.Sleep(20 * time.Millisecond)
		f.mu.Lock()
	}
	if pay.failOnce {
		pay.failOnce = false
		f.seen[e.EventID] = f.flaw == "ledger outside the transaction"
		if f.flaw == "swallows errors" {
			return nil
		}
		return errors.New("the ledger failed")
	}
	f.seen[e.EventID], pay.facts, pay.State = true, facts, next.State
	pay.NetCents += difference
	return nil
}

func (f *fake) derive(amountCents int64, facts []api.Event) outcome {
	switch f.flaw {
	case "last event wins":
		facts = facts[len(facts)-1:]
	case "latest occurred_at wins":
		facts = []api.Event{slices.MaxFunc(facts, func(a, b api.Event) int { return a.OccurredAt.Compare(b.OccurredAt) })}
	case "ignores sequences":
		facts = slices.Clone(facts)
		for i := range facts {
			facts[i].Sequence = 1
		}
	case "float dollars":
		amountCents = int64(float64(amountCents) / 100 * 100)
	}
	return derive(amountCents, facts)
}
