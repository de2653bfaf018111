// Package shadow builds the workers of a stage that runs beside an old payment
// path, and only records what it would have done.
//
// They are the real workers, handed a processor that can only read and a
// monolith that is a table. The old path moves the money, so every fact that
// they record is one that the processor or a webhook really gave.
package shadow

import (
	"context"
	"fmt"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/workers/settlement"
	"github.com/achrelay/achrelay/workers/submission"
)

// NewSubmission returns a submission worker that cannot move money.
func NewSubmission(ctx context.Context, h *host.Host) (*submission.Worker, error) {
	r, err := newRecorder(h)
	if err != nil {
		return nil, err
	}
	adapter, settings, err := adapters.Open(ctx, h)
	if err != nil {
		return nil, err
	}
	return submission.NewWith(ctx, h, readOnly{Reader: adapter, vet: adapter.Vet, recorder: r}, settings, r.follow)
}

// NewSettlement returns a settlement worker that has no monolith.
func NewSettlement(ctx context.Context, h *host.Host) (*settlement.Worker, error) {
	r, err := newRecorder(h)
	if err != nil {
		return nil, err
	}
	const concurrency = 16 // there is no web tier to spare
	return settlement.NewWith(ctx, h, r, concurrency)
}

// newRecorder refuses a live stage's settings: on its queues a shadow worker
// would swallow real commands and events.
func newRecorder(h *host.Host) (recorder, error) {
	for _, name := range []string{"ACHRELAY_MONOLITH_URL", "ACHRELAY_MONOLITH_SECRET"} {
		if h.Env[name] != "" {
			return recorder{}, fmt.Errorf("%s is set, and a shadow stage has no monolith: check that these are not a live stage's settings", name)
		}
	}
	return recorder{host: h, store: store.New(h)}, nil
}
