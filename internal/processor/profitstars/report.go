package profitstars

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/moov-io/base"

	"github.com/achrelay/achrelay/internal/processor"
)

const (
	lookBackDays = 3
	// lookBackMargin covers clock skew, and the ten minutes a report may take.
	lookBackMargin = 15 * time.Minute
	// tick is the finest time that a window's ends are given in.
	tick = time.Millisecond
)

// LookBack is three banking days ago, by the vendor's rule, plus a margin.
func (c *Client) LookBack(now time.Time) time.Time {
	// The limit jumps at midnight, and either way around a weekend.
	limits := []time.Time{bankingDaysBefore(now).Add(lookBackMargin), bankingDaysBefore(now.Add(lookBackMargin))}
	return slices.MaxFunc(limits, time.Time.Compare).UTC()
}

func bankingDaysBefore(t time.Time) time.Time {
	day := base.NewTime(t.In(central))
	for counted := 0; counted < lookBackDays; {
		if day.Time = day.AddDate(0, 0, -1); day.IsBankingDay() {
			counted++
		}
	}
	return day.Time
}

// Report reads a merchant's event history.
func (c *Client) Report(ctx context.Context, name string, from, to time.Time) (processor.Report, error) {
	m, err := locatedMerchant(name)
	if err != nil {
		return processor.Report{}, err
	}
	// The vendor may drop older rows without a word.
	if limit := bankingDaysBefore(c.cfg.Now()); from.Before(limit) {
		return processor.Report{}, fmt.Errorf("%w: reports reach back only to %s", processor.ErrIncomplete, formatTime(limit))
	}
	h := history{merchant: name, seen: map[processor.Mention]bool{}}
	if err := c.readWindow(ctx, m, from.Truncate(tick), to.Add(tick-1).Truncate(tick), &h); err != nil {
		return processor.Report{}, err
	}
	return h.report(), nil
}

// readWindow halves a window until no reply can have been cut short, since the
// vendor has no paging and does not say when it drops rows. The halves share
// their middle instant, and run in turn to spare its limit on concurrent calls.
func (c *Client) readWindow(ctx context.Context, m merchant, from, to time.Time, h *history) error {
	result, err := c.call(ctx, m, reporting, "GetHistoricalEvents",
		list("wsdisplayFields", "WSDisplayFields", "ReturnCode", "Notice_Of_Change"),
		list("locationIds", "int", m.location),
		list("wstransEvents", "WSTransactionEvent", requestedEvents...),
		// Left out, these would filter by the first value of their enum.
		field("wspaymentType", "__NONE"), field("wsauthResponseCode", "__NONE"), field("wsopType", "__NONE"),
		field("beginTransDate", formatTime(from)), field("endTransDate", formatTime(to)))
	switch {
	case kindOf(err) == faultTooFarBack:
		return fmt.Errorf("%w: %w", processor.ErrIncomplete, err)
	case err != nil && !errors.Is(err, errTooLarge):
		return err
	case err == nil && len(result.items()) < c.cfg.RowCap:
		return h.addAll(result.items())
	}
	middle := from.Add(to.Sub(from) / 2).Truncate(tick)
	if !middle.After(from) {
		return fmt.Errorf("%w: too many rows at %s", processor.ErrIncomplete, formatTime(from))
	}
	if err := c.readWindow(ctx, m, from, middle, h); err != nil {
		return err
	}
	return c.readWindow(ctx, m, middle, to, h)
}
