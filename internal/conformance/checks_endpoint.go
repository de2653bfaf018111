package conformance

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	api "github.com/achrelay/achrelay/monolithapi"
)

// The checks in this file need no hook. They send only pings and one event for
// a random UUID, so they change nothing.

const (
	signatureHeader = "Webhook-Signature"
	fixSignature    = "Before anything else, compute HMAC-SHA256 over webhook-id, webhook-timestamp and the raw body, joined by dots, and answer 401 unless webhook-signature holds it."
)

func (p *probe) newPing() request {
	return p.event(api.Event{EventID: "ping:" + uuid.NewString(), Type: api.Ping, OccurredAt: time.Now().UTC()})
}

func (p *probe) ping(ctx context.Context) error {
	x := p.send(ctx, p.newPing())
	fix := "Answer a ping, which has no payment_id, with 200 and its event_id."
	switch {
	case x.err != nil:
		fix = "Start the monolith, and check the URL's scheme, host and port."
	case x.status == http.StatusUnauthorized, x.status == http.StatusForbidden:
		fix = "Give both sides the same secret and the right time. The key is the base64-decoded part after whsec_. Exempt the route from logins."
	case x.status == http.StatusNotFound, x.status == http.StatusMethodNotAllowed:
		fix = "Route POST " + api.EventsPath + ", and give the base URL without that path."
	case x.status/100 == 3:
		fix = "The relay follows no redirect. Give the final URL, and exempt the route from logins."
	case x.status == http.StatusUnprocessableEntity:
		fix += " In Rails a 422 may be the CSRF check: inherit from ActionController::API."
	}
	return x.expect(http.StatusOK, fix)
}

// forged signs the request again, with a secret that the monolith cannot know.
func forged(r request) request {
	keyring, _ := api.ParseKeyring("whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))) // always valid
	r.header, r.note = http.Header{}, "signed with another secret"
	keyring.Sign(r.header, r.id, r.body, time.Now())
	return r
}

func (p *probe) badSignatures(ctx context.Context) error {
	for _, spoil := range []struct {
		note  string
		apply func(*request)
	}{
		{"with no webhook headers", func(r *request) { clear(r.header) }},
		{"with no webhook-signature", func(r *request) { r.header.Del(signatureHeader) }},
		{"with an empty signature", func(r *request) { r.header.Set(signatureHeader, "v1,") }},
		{"signed with another secret", func(r *request) { *r = forged(*r) }},
		{"with the body changed after signing", func(r *request) { r.body = p.newPing().body }},
		{"with webhook-id changed after signing", func(r *request) { r.header.Set("Webhook-Id", "ping:other") }},
	} {
		r := p.newPing()
		spoil.apply(&r)
		r.note = spoil.note
		if err := p.send(ctx, r).expectDenied(fixSignature); err != nil {
			return err
		}
	}
	return nil
}

func (p *probe) staleSignatures(ctx context.Context) error {
	for _, skew := range []time.Duration{-2 * api.Tolerance, 2 * api.Tolerance} {
		r := p.newPing()
		p.keyring.Sign(r.header, r.id, r.body, time.Now().Add(skew))
		r.note = fmt.Sprintf("signed at a time %+d minutes from now", skew/time.Minute)
		if err := p.send(ctx, r).expectDenied("Answer 401 when webhook-timestamp is more than five minutes from your clock, either way, or a captured request can be replayed."); err != nil {
			return err
		}
	}
	return nil
}

func (p *probe) secretRotation(ctx context.Context) error {
	for place := range 3 {
		r := p.newPing()
		other := forged(r).header.Get(signatureHeader)
		list := []string{other, other, other}
		list[place] = r.header.Get(signatureHeader)
		r.header.Set(signatureHeader, strings.Join(list, " "))
		r.note = fmt.Sprintf("with the good signature at place %d of 3", place+1)
		if err := p.send(ctx, r).expect(http.StatusOK, "Split webhook-signature on spaces and accept any match. While a secret is being replaced, the relay signs with both."); err != nil {
			return err
		}
	}
	return nil
}

func (p *probe) rawBody(ctx context.Context) error {
	id := "ping:" + uuid.NewString()
	r := p.signed(api.EventsPath, id, fmt.Appendf(nil, "{ \"type\" : \"ping\",\n  \"reason\": \"é \\u00e9 <&>\", \"event_id\": %q }\n", id))
	r.note = "with spaces, newlines and non-ASCII text"
	return p.send(ctx, r).expect(http.StatusOK, "Verify the body's raw bytes (request.raw_post in Rails), not JSON that was parsed and written again.")
}

const fixNotYet = "Answer 409 for a UUID that you do not know, and record nothing. The relay sends the event again later; after a 200 it never does."

func (p *probe) unknownPayment(ctx context.Context) error {
	r := p.event(p.unsavedPayment().event(submitted))
	r.note = "for a payment that does not exist"
	return p.send(ctx, r).expect(http.StatusConflict, fixNotYet)
}

// timeLimit runs last, and judges every event that the other checks sent.
func (p *probe) timeLimit(context.Context) error {
	if p.slowest.took <= api.Timeout {
		return nil
	}
	failure := p.slowest.fail("an answer within "+api.Timeout.String(), "Do only database work in the request, and move mail and outside calls to a job. The relay hangs up at the limit and sends the event again.")
	failure.Got += ", after " + p.slowest.took.Round(time.Millisecond).String()
	return failure
}
