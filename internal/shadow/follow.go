package shadow

import (
	"context"
	"errors"
	"time"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/workers/submission"
)

const (
	// patience outlasts a refund's wait for funding. After it the record's
	// unmatched call is all that is left to say.
	patience = 14 * 24 * time.Hour
	// slowestLook keeps what a late old path did well within a report's grace.
	slowestLook = 6 * time.Hour
)

// follow paces a command by the old path, which may act on the same payment
// earlier, later or never.
func (r recorder) follow(handle submission.Handler) submission.Handler {
	return func(ctx context.Context, it *store.Item) error {
		if it.Command == nil {
			return handle(ctx, it)
		}
		// After a crash a lookup may end the claim, and the call would never be recorded.
		if it.Command.Action.StartsPayment() && it.Journal.InDoubt() {
			if err := r.record(ctx, actOf(*it.Command)); err != nil {
				return err
			}
		}
		answer := handle(ctx, it)
		_, waits := errors.AsType[fifo.Later](answer)
		if answer != nil && !waits {
			return answer
		}
		// If the old path was first, a void or refund finds no call left to make.
		if c := it.Command; !c.Action.StartsPayment() {
			if err := r.record(ctx, store.Act{Payment: c.PaymentID, Kind: string(c.Action), Receipt: true}); err != nil {
				return err
			}
		}
		now := r.host.Now()
		switch age := now.Sub(it.Created); {
		case waits && age > patience:
			it.Note(store.Entry{At: now, What: "given up", Detail: answer.Error()})
			return nil
		case errors.Is(answer, awaitsOldPath): // ever less often, to spare the processor
			return fifo.Later{Reason: awaitsOldPath.Reason, Until: now.Add(min(r.host.Backoff+age/2, slowestLook))}
		}
		return answer
	}
}
