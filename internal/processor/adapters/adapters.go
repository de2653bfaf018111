// Package adapters opens the processor that the settings name, behind the
// time limit, rate cap and metrics that every one of them gets.
package adapters

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor"
)

// Settings are those that do not depend on the processor.
type Settings struct {
	Name string `env:"ACHRELAY_PROCESSOR" envDefault:"profitstars"`
	// Timeout bounds each call but a report. One command makes at most three,
	// and they must fit in the two minutes that ECS gives a stopping task.
	Timeout time.Duration `env:"ACHRELAY_PROCESSOR_TIMEOUT" envDefault:"30s"`
	// Rate is the most requests a second from one worker.
	Rate int `env:"ACHRELAY_PROCESSOR_MAX_RATE" envDefault:"50"`
	// Concurrency is the most calls that one worker has open.
	Concurrency int `env:"ACHRELAY_PROCESSOR_MAX_CONCURRENCY" envDefault:"16"`
}

// Open checks the processor's settings. It makes no call to it.
func Open(ctx context.Context, h *host.Host) (processor.Processor, Settings, error) {
	adapter, s, err := open(ctx, h)
	return measured{adapter, h.Metrics, s.Timeout}, s, err
}

func open(ctx context.Context, h *host.Host) (processor.Processor, Settings, error) {
	var s Settings
	if err := h.Read(&s); err != nil {
		return nil, s, err
	}
	transport := capped{h.Transport, rate.NewLimiter(rate.Limit(s.Rate), 1+s.Rate/10)}
	var adapter processor.Processor
	var err error
	switch s.Name {
	case "profitstars":
		adapter, err = openProfitStars(ctx, h, transport)
	case "stripe":
		adapter, err = openStripe(ctx, h, transport)
	default:
		err = fmt.Errorf("ACHRELAY_PROCESSOR is %q, and must be profitstars or stripe", s.Name)
	}
	return adapter, s, err
}

// capped counts requests, not operations, since that is what a vendor limits.
type capped struct {
	next    http.RoundTripper
	limiter *rate.Limiter
}

func (c capped) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := c.limiter.Wait(req.Context()); err != nil {
		return nil, fmt.Errorf("%w: over the rate cap: %w", processor.ErrNotSent, err)
	}
	return c.next.RoundTrip(req)
}
