package monolith

import (
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

func TestCheckoutsRacingForOneInvoiceMakeOnePayment(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		for round := range 10 {
			c := o.checkout(100, o.bill(100))
			failures := race(4, func(int) error { _, err := o.Checkout(o.ctx, c); return err })
			require.Len(t, failures, 3)
			for _, err := range failures {
				require.ErrorIs(t, err, ErrInvoiceLocked)
			}
			require.EqualValues(t, round+1, o.rows("payments"))
			require.EqualValues(t, round+1, o.rows("outbox"))
		}
	})
}

func TestADoubleSubmitMakesOnePayment(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		c := o.checkout(100, o.bill(100))
		c.PaymentID = strings.ToUpper(uuid.NewString())
		require.Empty(t, race(8, func(int) error { _, err := o.Checkout(o.ctx, c); return err }))
		require.EqualValues(t, 1, o.rows("outbox"))

		c.InvoiceIDs = []string{o.bill(100)}
		_, err := o.Checkout(o.ctx, c)
		require.ErrorContains(t, err, "with other details")
	})
}

func TestARefusedCheckoutLeavesNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		mine, theirs := o.bill(100), o.newClient(t).bill(100)
		for want, spoil := range map[string]func(*Checkout){
			"another client's":      func(c *Checkout) { c.InvoiceIDs = []string{mine, theirs} },
			"at least one invoice":  func(c *Checkout) { c.InvoiceIDs = nil },
			"cannot pay an invoice": func(c *Checkout) { c.Trust = true },
			"from $0.01":            func(c *Checkout) { c.AmountCents = 0 },
			"account is required":   func(c *Checkout) { c.Account = " " },
			"must be a UUID":        func(c *Checkout) { c.PaymentID = "7" },
			"no such record":        func(c *Checkout) { c.ClientID = "nobody" },
		} {
			c := o.checkout(100, mine)
			spoil(&c)
			_, err := o.Checkout(o.ctx, c)
			require.ErrorContains(t, err, want)
		}
		require.Zero(t, o.rows("payments")+o.rows("outbox"))
		require.Empty(t, o.invoice(mine).LockedBy)
	})
}

func TestTheLockLastsWhileThePaymentIsInFlight(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		invoiceID := o.bill(100)
		for _, end := range []monolithapi.EventType{monolithapi.Rejected, monolithapi.Voided, monolithapi.Returned, monolithapi.Settled} {
			id := o.pay(100, invoiceID)
			require.NoError(t, o.Void(o.ctx, id))
			o.hear(id, monolithapi.Held, monolithapi.Submitted)
			require.Equal(t, id, o.invoice(invoiceID).LockedBy)
			o.hear(id, end)
			require.Empty(t, o.invoice(invoiceID).LockedBy)
		}
		_, err := o.Checkout(o.ctx, o.checkout(100, invoiceID))
		require.ErrorContains(t, err, "already paid")
	})
}
