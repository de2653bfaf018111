package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/google/uuid"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/monolithapi"
)

type path string

const (
	old   path = "old path"
	relay path = "relay"
)

type role struct {
	account string
	undo    monolithapi.Action
}

// roles are dealt in turn.
var roles = []role{
	{account: "acct-ok"}, {account: "acct-R10-late"}, {"acct-slow", monolithapi.Void}, {"acct-ok", monolithapi.Refund},
	{account: "acct-R01"}, {account: "acct-declined"}, {account: "acct-noc"}, {"acct-ok", monolithapi.Void},
}

type payment struct {
	role
	id    string
	cents int64
	// submitter takes its debit, and undoer its void or refund.
	submitter, undoer path
}

// plan pins a payment to a path by the relay's share now. Its void or refund
// comes in the next phase, and takes the other path whenever that is in use.
func (r *run) plan(n, percent, next int) payment {
	p := payment{role: roles[n%len(roles)], id: uuid.NewSHA1(uuid.Nil, fmt.Append(nil, n)).String(), cents: int64(10_000 + 137*n), submitter: old, undoer: old}
	if int(crc32.ChecksumIEEE([]byte(p.id))%100) < percent {
		p.submitter = relay
	}
	if next == 100 || next > 0 && p.submitter == old {
		p.undoer = relay
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pinned[p.id] = p
	return p
}

// pay is one payer, who may change their mind a phase later.
func (r *run) pay(ctx context.Context, firm string, p payment) error {
	id, cents := p.id, p.cents
	client, err := r.Monolith.AddClient(ctx, monolith.Client{FirmID: firm, Name: "Client " + id[:8], Reference: id})
	if err != nil {
		return err
	}
	invoice, err := r.Monolith.AddInvoice(ctx, client, cents)
	if err != nil {
		return err
	}
	_, err = r.Monolith.Checkout(ctx, monolith.Checkout{ClientID: client, InvoiceIDs: []string{invoice}, AmountCents: cents, Account: p.account, PaymentID: id})
	if err != nil || p.undo == "" {
		return err
	}
	// Only a payment that its own path has submitted may be undone by the other.
	for host.Sleep(ctx, phase) {
		var state string
		switch err := r.Monolith.DB().QueryRowContext(ctx, `SELECT state FROM payments WHERE id = $1`, id).Scan(&state); {
		case err != nil:
			return err
		case p.undo == monolithapi.Void && state != monolith.Pending:
			return r.Monolith.Void(ctx, id)
		case state == monolith.Settled:
			return r.Monolith.Refund(ctx, id)
		}
	}
	return ctx.Err()
}

// route sends each command down the path that was planned for it.
func (r *run) route(toRelay sandbox.Publish) sandbox.Publish {
	return func(ctx context.Context, c monolithapi.Command) error {
		r.mu.Lock()
		p := r.pinned[c.PaymentID]
		via, route := p.submitter, string(c.Action)
		if c.Action != monolithapi.Debit {
			via, route = p.undoer, fmt.Sprintf("%s of %s's debit", c.Action, p.submitter)
		}
		r.result.Routes[string(via)+": "+route]++
		r.commands[c.PaymentID] = append(r.commands[c.PaymentID], string(c.Action))
		r.mu.Unlock()

		switch {
		case via == relay:
			return toRelay(ctx, c)
		case r.Shadow == nil:
			return r.old.perform(ctx, c)
		}
		// Either side may be the first to act.
		first, second := r.old.perform, r.Shadow.Publish
		if crc32.ChecksumIEEE([]byte(c.PaymentID+route))%2 == 0 {
			first, second = second, first
		}
		err := first(ctx, c)
		host.Sleep(ctx, day/3)
		return errors.Join(err, second(ctx, c))
	}
}
