package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/simulator"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// oldPath is the jobs that a monolith had before the relay. It shares no code
// with the adapter, and sends the UUID only as the transaction number.
type oldPath struct {
	*sandbox.Sandbox

	mu     sync.Mutex
	debits map[string]monolithapi.Command
	booked map[string]monolithapi.Event
	export []store.Act
}

var responseCode, referenceNumber = regexp.MustCompile(`<ResponseCode>(\w+)<`), regexp.MustCompile(`<ReferenceNumber>([^<]+)<`)

func (o *oldPath) call(ctx context.Context, service, operation, merchant, fields string) (code, reference string, err error) {
	const namespace = "https://ssl.selectpayment.com/PV"
	entity, location, _ := strings.Cut(merchant, "/")
	body := fmt.Sprintf(`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><%s xmlns=%q>`+
		`<storeId>%s</storeId><storeKey>%s</storeKey><entityId>%s</entityId><locationId>%s</locationId>%s</%[1]s></s:Body></s:Envelope>`,
		operation, namespace, o.Env["ACHRELAY_PROFITSTARS_STORE_ID"], o.Env["ACHRELAY_PROFITSTARS_STORE_KEY"], entity, location, fields)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.Env[sandbox.ProcessorURL]+service+".asmx", strings.NewReader(body))
	if err != nil {
		return "", "", err
	}
	req.Header = http.Header{"Content-Type": {"text/xml; charset=utf-8"}, "Soapaction": {`"` + namespace + "/" + operation + `"`}}
	resp, err := o.Host.Transport.RoundTrip(req)
	if err != nil {
		return "", "", err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	find := func(element *regexp.Regexp) string {
		if m := element.FindSubmatch(reply); m != nil {
			return string(m[1])
		}
		return ""
	}
	return find(responseCode), find(referenceNumber), err
}

// perform makes a command's call, and books its answer.
func (o *oldPath) perform(ctx context.Context, c monolithapi.Command) error {
	service, operation, outcome := "PaymentVault", "SaleFromBankAccount", monolithapi.Submitted
	fields := fmt.Sprintf(`<accountReferenceId>%s</accountReferenceId><paymentOrigin>Internet</paymentOrigin><Amount>%d.%02d</Amount><TransactionNumber>%s</TransactionNumber>`,
		c.Account, c.AmountCents/100, c.AmountCents%100, c.PaymentID)
	if c.Action != monolithapi.Debit {
		service, operation, outcome = "TransactionProcessing", "VoidTransaction", monolithapi.Voided
		if c.Action == monolithapi.Refund {
			operation, outcome = "RefundTransaction", monolithapi.Refunded
		}
		_, reference, err := o.call(ctx, service, "GetTransactionByTransactionNumber2", c.Merchant, `<transactionNumber>`+c.PaymentID+`</transactionNumber>`)
		if err != nil {
			return err
		}
		fields = `<originalReferenceNumber>` + reference + `</originalReferenceNumber>`
	}
	code, _, err := o.call(ctx, service, operation, c.Merchant, fields)
	if err != nil {
		return err
	}
	if code != "Success" {
		outcome = map[monolithapi.Action]monolithapi.EventType{
			monolithapi.Debit: monolithapi.Rejected, monolithapi.Void: monolithapi.VoidFailed, monolithapi.Refund: monolithapi.RefundFailed,
		}[c.Action]
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	if c.Action == monolithapi.Debit {
		o.debits[c.PaymentID] = c
	}
	o.export = append(o.export, store.Act{
		At: o.Clock.Now(), Payment: c.PaymentID, Kind: string(c.Action), Merchant: c.Merchant, AmountCents: c.AmountCents, Account: c.Account, SECCode: c.SECCode,
	})
	return o.book(ctx, monolithapi.Event{Type: outcome, PaymentID: c.PaymentID})
}

// settle is the nightly job. The simulator's books stand for the file that it reads.
func (o *oldPath) settle(ctx context.Context) (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id, b := range o.Simulator.Books() {
		c, ours := o.debits[id]
		book := func(when bool, t monolithapi.EventType, code string) {
			if ours && when {
				err = cmp.Or(err, o.book(ctx, monolithapi.Event{Type: t, PaymentID: id, Merchant: b.Merchant, AmountCents: b.AmountCents, Code: code}))
			}
		}
		book(b.Status == simulator.StatusSettled || b.Returns > 0 && simulator.FateOf(c.Account).Late, monolithapi.Settled, "")
		book(b.Returns > 0, monolithapi.Returned, b.ReturnCode)
		book(len(b.Notices) > 0, monolithapi.AccountChanged, simulator.NoticeCode)
	}
	return err
}

// book needs the lock.
func (o *oldPath) book(ctx context.Context, e monolithapi.Event) error {
	if _, done := o.booked[e.ID()]; done {
		return nil
	}
	o.booked[e.ID()] = e
	o.export = append(o.export, store.Act{At: o.Clock.Now(), Payment: e.PaymentID, Kind: string(e.Type), Merchant: e.Merchant, AmountCents: e.AmountCents, Code: e.Code})
	return o.Monolith.Apply(ctx, e)
}

// backfill starts from what an adopter has, which is a ledger and no facts.
func (o *oldPath) backfill(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	facts := map[string][]monolithapi.Event{}
	for _, e := range o.booked {
		facts[e.PaymentID] = append(facts[e.PaymentID], e)
	}
	_, err := o.Monolith.DB().ExecContext(ctx, `DELETE FROM payment_events`)
	for id, known := range facts {
		err = errors.Join(err, o.Monolith.Backfill(ctx, id, known...))
	}
	return err
}
