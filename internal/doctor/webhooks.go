package doctor

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/source"
	"github.com/achrelay/achrelay/monolithapi"
)

// A sender makes a source's webhook that says a payment was voided.
type sender func(payment, secret string, now time.Time) (http.Header, []byte, error)

var senders = map[string]sender{
	"standard": func(payment, secret string, now time.Time) (http.Header, []byte, error) {
		header, body := http.Header{}, fmt.Appendf(nil, `{"type":"voided","payment_id":%q}`, payment)
		keyring, err := monolithapi.ParseKeyring(secret)
		keyring.Sign(header, "msg_"+rand.Text(), body, now)
		return header, body, err
	},
	"profitstars": func(payment, secret string, _ time.Time) (http.Header, []byte, error) {
		header, body := http.Header{}, fmt.Appendf(nil, `{"Number":%q}`, payment)
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		header.Set("X-JHA-Signature", base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		return header, body, nil
	},
	"stripe": func(payment, secret string, now time.Time) (http.Header, []byte, error) {
		body := fmt.Appendf(nil, `{"id":"evt_doctor","object":"event","type":"achrelay.doctor","data":{"object":{"description":%q}}}`, payment)
		mac := hmac.New(sha256.New, []byte(secret))
		fmt.Fprintf(mac, "%d.%s", now.Unix(), body)
		return http.Header{"Stripe-Signature": {fmt.Sprintf("t=%d,v1=%x", now.Unix(), mac.Sum(nil))}}, body, nil
	},
}

func (p *proof) webhookSteps() (steps []check) {
	const mend = "Read the webhook Lambda's log. A 403 comes from the Function URL's permissions, and a 404 from a source that is off."
	for _, s := range p.sources() {
		steps = append(steps, check{"forged " + s.Name + " webhook", mend, func(ctx context.Context) (string, error) { return p.forge(ctx, s) }})
		if s.Name != "stripe" { // a true one must name objects that only Stripe can make
			steps = append(steps, check{"repeated " + s.Name + " webhook", mend, func(ctx context.Context) (string, error) { return p.redeliver(ctx, s) }})
		}
	}
	return steps
}

// forge signs with a key that the stage does not have, for a payment that it
// has never seen.
func (p *proof) forge(ctx context.Context, s source.Source) (string, error) {
	payment := uuid.NewString()
	if _, err := p.post(ctx, s, payment, base64.StdEncoding.EncodeToString([]byte(rand.Text())), http.StatusUnauthorized); err != nil {
		return "", err
	}
	story, err := p.store.Story(ctx, payment)
	if len(story) > 0 {
		err = errors.New("it was refused, but stored")
	}
	return "answered 401, and nothing was stored", err
}

func (p *proof) redeliver(ctx context.Context, s source.Source) (string, error) {
	read, err := host.ReadSecret(ctx, p.host, s.Setting(), func(list string) (string, error) {
		first, _, _ := strings.Cut(list, ",")
		return strings.TrimSpace(first), nil
	})
	if err != nil {
		return "", err
	}
	secret, err := read(ctx)
	if err != nil {
		return "", err
	}
	var replies [2][]byte
	for i := range replies {
		if replies[i], err = p.post(ctx, s, p.debit.PaymentID, secret, http.StatusOK); err != nil {
			return "", err
		}
	}
	if !bytes.Equal(replies[0], replies[1]) {
		return "", fmt.Errorf("the replies differ: %s and %s", replies[0], replies[1])
	}
	return "answered 200 twice, with the same bytes", nil
}

// post returns the reply, if it has the wanted status.
func (p *proof) post(ctx context.Context, s source.Source, payment, secret string, want int) ([]byte, error) {
	send, known := senders[s.Name]
	if !known {
		return nil, fmt.Errorf("the doctor cannot sign as %s", s.Name)
	}
	header, body, err := send(payment, secret, p.host.Now())
	if err != nil {
		return nil, err
	}
	url := strings.TrimSuffix(p.host.Env[release.WebhookURLSetting], "/") + "/webhooks/" + s.Name
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	resp, err := p.host.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != want {
		return nil, fmt.Errorf("it was answered %d, and should be %d", resp.StatusCode, want)
	}
	return io.ReadAll(io.LimitReader(resp.Body, 4096))
}
