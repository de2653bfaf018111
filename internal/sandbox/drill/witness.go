package drill

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
)

// witness notes every 200 that a webhook's sender or the settlement worker hears.
type witness struct {
	mu         sync.Mutex
	replies    map[audit.Fact][]string
	deliveries map[audit.Fact]int
	webhooks   int
}

func newWitness() *witness {
	return &witness{replies: map[audit.Fact][]string{}, deliveries: map[audit.Fact]int{}}
}

func (w *witness) see(c faults.Call, resp *http.Response) error {
	if resp.StatusCode != http.StatusOK || c.Link != faults.Webhooks && c.Link != faults.Monolith {
		return nil
	}
	reply, err := faults.ReadReply(resp)
	if err != nil {
		return err
	}
	// A fact is named from the request, so that a wrong reply cannot hide itself.
	var sent struct {
		EventID   string `json:"event_id"`
		PaymentID string `json:"payment_id"`
		Type      string `json:"type"`
	}
	_ = json.Unmarshal(c.Body, &sent) // a hint, or nonsense, is named by its whole body

	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case c.Link == faults.Webhooks:
		fact := audit.Fact{Payment: sent.PaymentID, Name: sent.Type}
		if sent.PaymentID == "" {
			fact = audit.Fact{Payment: c.Subject, Name: string(c.Body)}
		}
		w.replies[fact] = append(w.replies[fact], string(reply))
		w.webhooks++
	case sent.Type != "ping":
		w.deliveries[audit.Fact{Payment: sent.PaymentID, Name: strings.TrimPrefix(sent.EventID, sent.PaymentID+":")}]++
	}
	return nil
}

// showProgress reports until the sandbox closes, and returns the way to name
// the phase.
func (r *run) showProgress() (setPhase func(string)) {
	var phase atomic.Value
	phase.Store("starting")
	if r.Progress != nil {
		r.Go(func(ctx context.Context) {
			for host.Sleep(ctx, 200*time.Millisecond) {
				r.witness.mu.Lock()
				p := Progress{phase.Load().(string), int(r.traffic.started.Load()), len(r.witness.deliveries), r.witness.webhooks}
				r.witness.mu.Unlock()
				r.Progress(p)
			}
		})
	}
	return func(name string) { phase.Store(name) }
}
