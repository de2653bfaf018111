package fifo

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/achrelay/achrelay/internal/store"
)

// A handler answers in one of four ways:
//
//   - nil is done: the item is finished and its message deleted.
//   - [Later] records a due time and deletes the message.
//   - [Park] records a cause and deletes the message.
//   - Any other error is down: the consumer keeps the message, and stops until
//     a probe passes. It is only for the worker's own far side, or AWS.
//
// So no item blocks its group, and none spends its message's receive count.

// Later is the answer to one payment's or one merchant's trouble.
type Later struct {
	Reason string
	// Until defaults to a back-off that grows with the item's retries.
	Until time.Time
	// Patience, if set, parks the item once this trouble has outlasted it.
	Patience Patience
}

func (l Later) Error() string { return l.Reason }

// Patience is how often and how long an item may fail for one cause.
type Patience struct {
	Cause store.Cause
	Tries int
	For   time.Duration
}

// Park is the answer when only a person can help.
type Park struct {
	Cause  store.Cause
	Detail string
}

func (p Park) Error() string { return p.Detail }

// maxStrikeGap is the most that the time between two tries counts towards an
// item's patience. A longer gap was an outage or a pause, and not its fault.
const maxStrikeGap = time.Hour

// apply writes an answer onto its item, and reports false for down.
func (c *Consumer) apply(it *store.Item, answer error) bool {
	now := c.host.Now().UTC()
	later, isLater := errors.AsType[Later](answer)
	park, isPark := errors.AsType[Park](answer)
	switch {
	case answer == nil && it.Abandon:
		it.State = store.Discarded
	case answer == nil:
		it.State = store.Done
	case isPark:
		it.Park(now, park.Cause, park.Detail)
	case !isLater:
		return false
	case later.Patience.exhausted(it, now):
		tries := it.Strikes[later.Patience.Cause].Count
		it.Park(now, later.Patience.Cause, fmt.Sprintf("%s (%d tries)", later.Reason, tries))
	default:
		if it.Due = later.Until; it.Due.IsZero() {
			it.Due = now.Add(c.host.Retry(it.Retries))
			it.Retries++
		}
		it.Note(store.Entry{At: now, What: "put off", Detail: later.Reason})
	}
	return true
}

// exhausted counts one more strike against the item.
func (p Patience) exhausted(it *store.Item, now time.Time) bool {
	if p.Cause == "" {
		return false
	}
	strike := it.Strikes[p.Cause]
	if strike.Count > 0 {
		strike.For += max(0, min(now.Sub(strike.Last), maxStrikeGap))
	}
	strike.Count, strike.Last = strike.Count+1, now
	if it.Strikes == nil {
		it.Strikes = map[store.Cause]store.Strike{}
	}
	it.Strikes[p.Cause] = strike
	return strike.Count >= p.Tries && strike.For >= p.For
}

func logAnswer(it *store.Item) (slog.Level, []slog.Attr) {
	attrs := []slog.Attr{slog.String("payment_id", it.Payment), slog.String("item", it.Name), slog.String("state", string(it.State))}
	if n := len(it.History); n > 0 {
		attrs = append(attrs, slog.String("what", it.History[n-1].What), slog.String("detail", it.History[n-1].Detail))
	}
	if it.State == store.Parked {
		return slog.LevelWarn, append(attrs, slog.String("cause", string(it.Cause)))
	}
	return slog.LevelInfo, attrs
}
