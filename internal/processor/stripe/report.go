package stripe

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/stripe/wire"
)

const (
	// eventsKept is Stripe's 30 days, less one so that none expires while it is read.
	eventsKept = 29 * 24 * time.Hour
	// maxEvents is about what can be read within a report's time limit.
	maxEvents = 50_000
)

// LookBack is as far as Stripe keeps its events.
func (*Client) LookBack(now time.Time) time.Time { return now.Add(-eventsKept) }

// Report reads the events that webhooks carry, whether or not they were delivered.
func (c *Client) Report(ctx context.Context, merchant string, from, to time.Time) (report processor.Report, _ error) {
	a, err := c.account(ctx, merchant)
	if err != nil {
		return report, err
	}
	all, err := a.news(ctx, from, to)
	if err != nil {
		return report, err
	}
	owners := map[string]string{} // by PaymentIntent; empty for one that is not ours
	for _, news := range slices.Backward(all) {
		if news.Fact != nil {
			owners[news.Ref], news.Fact.Merchant = news.PaymentID, merchant
			report.Facts = append(report.Facts, *news.Fact)
			continue
		}
		if _, known := owners[news.Ref]; !known {
			in, err := a.intent(ctx, news.Ref)
			if err != nil {
				return processor.Report{}, err
			}
			owners[news.Ref] = in.UUID()
		}
		if id := owners[news.Ref]; id != "" {
			report.Unclear = append(report.Unclear, processor.Mention{PaymentID: id, Row: news.EventID})
		}
	}
	return report, nil
}

// news returns what a window's events tell, newest first. It keeps no event
// itself, as they are large.
func (a account) news(ctx context.Context, from, to time.Time) (all []wire.News, _ error) {
	params := &sdk.EventListParams{
		ListParams: a.paging(), Types: sdk.StringSlice(wire.EventTypes()),
		CreatedRange: &sdk.RangeQueryParams{GreaterThanOrEqual: from.Unix(), LesserThanOrEqual: to.Unix()},
	}
	read := 0
	for e, err := range a.V1Events.List(ctx, params).All(ctx) {
		if err != nil {
			return nil, explain(err)
		}
		news, err := wire.ReadEvent(e.LastResponse.RawJSON)
		if read++; read > maxEvents {
			err = errTooMany
		}
		if err != nil {
			return nil, fmt.Errorf("%w: at event %s: %w", processor.ErrIncomplete, e.ID, err)
		}
		if news.Ref != "" {
			all = append(all, news)
		}
	}
	return all, nil
}
