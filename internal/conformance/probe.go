package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"

	api "github.com/achrelay/achrelay/monolithapi"
)

// patience outlasts the relay's timeout, so that a slow reply fails the time
// limit and not whichever check happened to meet it.
const patience = 3 * api.Timeout

// probe talks to the monolith under test.
type probe struct {
	baseURL   string
	keyring   api.Keyring
	transport http.RoundTripper

	mu      sync.Mutex
	slowest exchange
}

type request struct {
	path   string
	id     string
	body   []byte
	header http.Header
	// note says what is unusual about the request.
	note string
}

// exchange is a request and what came of it.
type exchange struct {
	request
	status int
	reply  []byte
	err    error
	took   time.Duration
}

func (p *probe) signed(path, id string, body []byte) request {
	r := request{path: path, id: id, body: body, header: http.Header{}}
	p.keyring.Sign(r.header, id, body, time.Now())
	return r
}

func (p *probe) event(e api.Event) request { return p.signed(api.EventsPath, e.EventID, encode(e)) }

func (p *probe) send(ctx context.Context, r request) exchange {
	x := exchange{request: r}
	start := time.Now()
	x.status, x.reply, x.err = p.post(ctx, r)
	x.took = time.Since(start)

	p.mu.Lock()
	defer p.mu.Unlock()
	if r.path == api.EventsPath && x.took > p.slowest.took {
		p.slowest = x
	}
	return x
}

// post goes straight to the transport, as the relay does, and so follows no redirect.
func (p *probe) post(ctx context.Context, r request) (int, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.baseURL+r.path, bytes.NewReader(r.body))
	if err != nil {
		return 0, nil, err
	}
	req.Header = r.header.Clone()
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "achrelay")
	resp, err := p.transport.RoundTrip(req)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	return resp.StatusCode, reply, err
}

// answer reads the reply, and reports whether it echoes the event's id.
func (x exchange) answer() (reply api.Reply, echoed bool) {
	echoed = x.err == nil && json.Unmarshal(x.reply, &reply) == nil && reply.EventID == x.id
	return reply, echoed
}

// expect requires one of the contract's replies. A 200 must not say "ignored".
func (x exchange) expect(status int, fix string) error {
	reply, echoed := x.answer()
	want := fmt.Sprintf(`%d {"event_id":%q}`, status, x.id)
	if status != http.StatusOK {
		want = fmt.Sprintf(`%d {"event_id":%q,"error":"..."}`, status, x.id)
	}
	switch {
	case x.status != status, reply.Ignored:
		return x.fail(want, fix)
	case !echoed:
		return x.fail(want, "Answer with JSON that holds the request's event_id. Without it the relay cannot tell your endpoint from a login page or a catch-all route.")
	case status != http.StatusOK && reply.Error == "":
		return x.fail(want, `Say why in "error". It is what the operator reads when the event is parked.`)
	}
	return nil
}

// expectDenied requires the reply to a request that cannot be trusted.
func (x exchange) expectDenied(fix string) error {
	if x.status != http.StatusUnauthorized && x.status != http.StatusForbidden && x.status != http.StatusBadRequest {
		return x.fail("401 (or 400 or 403)", fix)
	}
	return nil
}

func (x exchange) fail(want, fix string) *Failure {
	sent := "POST " + x.path + " " + plain(string(x.body), 600)
	if x.note != "" {
		sent += ", " + x.note
	}
	got := fmt.Sprintf("%d %s", x.status, plain(string(x.reply), 200))
	if x.err != nil {
		got = "no answer: " + plain(x.err.Error(), 200)
	}
	return &Failure{Sent: sent, Got: strings.TrimSpace(got), Want: want, Fix: fix}
}

// plain makes one short line that cannot steer a terminal.
func plain(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > limit {
		return string(line[:limit]) + "..."
	}
	return string(line)
}

func encode(value any) []byte {
	body, _ := json.Marshal(value) // only this package's plain values come here
	return body
}
