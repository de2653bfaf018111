package adapters

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor"
)

// reportTimeout is the wait that ProfitStars asks of those who read its reports.
const reportTimeout = 10 * time.Minute

// OpenDeposits returns [errors.ErrUnsupported] for a processor that lists none.
func OpenDeposits(ctx context.Context, h *host.Host) (processor.Depositor, error) {
	adapter, s, err := open(ctx, h)
	if err != nil {
		return nil, err
	}
	depositor, ok := adapter.(processor.Depositor)
	if !ok {
		return nil, fmt.Errorf("%w: the relay reads no deposits from %s, so use the payout reports in its dashboard", errors.ErrUnsupported, s.Name)
	}
	return bounded{depositor}, nil
}

type bounded struct{ next processor.Depositor }

func (b bounded) Batches(ctx context.Context, merchant string, from, to time.Time) ([]processor.Batch, error) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	return b.next.Batches(ctx, merchant, from, to)
}

func (b bounded) Lines(ctx context.Context, merchant, batchID string) ([]processor.Line, error) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	return b.next.Lines(ctx, merchant, batchID)
}
