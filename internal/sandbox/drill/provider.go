package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/simulator/pusher"
)

// pushedPrefix makes an id the provider's own. The UUID in it lets the network
// tell whose calls it carries.
const pushedPrefix = "p-"

func (t *traffic) startProvider() (err error) {
	transport := t.Transport(sandbox.Provider)
	if t.Scenario == VoidStorm {
		transport = t.slowed(transport)
	}
	t.provider, err = pusher.New(pusher.Config{
		URL: t.Env[sandbox.WebhookURL] + "/webhooks/standard", Secret: t.Env[sandbox.StandardSecret],
		Transport: transport, Now: t.Clock.Now, Deadline: deadline, Concurrency: 128,
		Seed: t.Seed, VoidFirstRate: 0.05, VoidOnlyRate: 0.05, RepeatRate: 0.2,
	})
	if err == nil {
		t.Go(t.provider.Run)
	}
	return err
}

// slowed holds replies past the deadline for a while, though the relay has
// stored what they answer. The spell spans several deadlines, so voids repeat.
func (t *traffic) slowed(next http.RoundTripper) http.RoundTripper {
	from := time.Now().Add(t.duration() / 2)
	return faults.Tap(func(c faults.Call) (*http.Response, error) {
		if since := time.Since(from); since < 0 || since > 3*deadline {
			return c.Send(next)
		}
		faults.Discard(c.Send(next))
		return c.Hang()
	})
}

func (t *traffic) push(ctx context.Context, p payment) error {
	id := pushedPrefix + p.id
	settled := func(account string, cents int64) string {
		return fmt.Sprintf(`{"type":"settled","payment_id":%q,"account":%q,"amount_cents":%d}`, id, account, cents)
	}
	var bodies []string
	switch p.script {
	case pushUnknown:
		t.plant(id, "monolith_refused")
		bodies = []string{settled("nobody", p.cents)}
	case pushTwin:
		t.plant(id, "conflict")
		t.mu.Lock()
		t.byHand[id] = audit.Book{Status: "settled", AmountCents: p.cents, NetCents: p.cents, Taken: 1, Pushed: true}
		t.mu.Unlock()
		bodies = []string{settled(p.id, p.cents), settled(p.id, p.cents+1)}
	case pushUnreadable:
		bodies = []string{"<payment>" + id + "</payment>"}
	default:
		t.provider.Push(pusher.Payment{ID: id, Account: p.id, AmountCents: p.cents})
	}
	for _, body := range bodies {
		eventID, err := t.insist(ctx, body)
		if err != nil {
			return err
		}
		if p.script == pushUnreadable {
			t.plant(eventID, "unreadable")
		}
	}
	return nil
}

// insist sends a webhook until it is accepted.
func (t *traffic) insist(ctx context.Context, body string) (eventID string, _ error) {
	for {
		if status, reply, err := t.SendWebhook(ctx, []byte(body)); err == nil && status == http.StatusOK {
			var accepted struct {
				EventID string `json:"event_id"`
			}
			err := json.Unmarshal(reply, &accepted)
			return accepted.EventID, err
		}
		if !host.Sleep(ctx, 100*time.Millisecond) {
			return "", ctx.Err()
		}
	}
}
