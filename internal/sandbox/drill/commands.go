package drill

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/monolithapi"
)

// meddle notes each command that the monolith publishes, and gives it the
// mishaps of its plan. It fails as a whole, so the outbox tries all of it again.
func (t *traffic) meddle(publish sandbox.Publish) sandbox.Publish {
	return func(ctx context.Context, c monolithapi.Command) error {
		p := t.byID[c.PaymentID]
		t.mu.Lock()
		if action := string(c.Action); !slices.Contains(t.commands[c.PaymentID], action) {
			t.commands[c.PaymentID] = append(t.commands[c.PaymentID], action)
		}
		overtaken := p.script == voidFirst && c.Action == monolithapi.Debit
		if overtaken {
			t.overtaken[c.PaymentID] = c
		}
		debit := t.overtaken[c.PaymentID]
		t.mu.Unlock()
		if overtaken {
			return nil
		}

		if err := publish(ctx, c); err != nil {
			return err
		}
		switch {
		case p.script == voidFirst:
			return publish(ctx, debit)
		case p.script == commandTwin:
			t.plant(p.id, "conflict")
			c.AmountCents++
		case !p.repeated:
			return nil
		}
		body, err := json.Marshal(c)
		if err != nil {
			return err
		}
		return t.SendCommand(ctx, c.PaymentID, body)
	}
}
