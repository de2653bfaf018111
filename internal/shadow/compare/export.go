package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/table"
	"github.com/achrelay/achrelay/monolithapi"
)

var columns = []table.Column{
	{Name: "payment_id", Required: true, Aliases: strings.Fields("payment_uuid uuid ach_id transaction_number payment")},
	{Name: "kind", Required: true, Aliases: strings.Fields("type action event event_type")},
	{Name: "at", Required: true, Aliases: strings.Fields("time timestamp date datetime created_at occurred_at booked_at")},
	{Name: "amount_cents", Aliases: strings.Fields("cents amount_in_cents")},
	{Name: "amount_dollars", Aliases: strings.Fields("dollars usd amount_usd amount_in_dollars")},
	{Name: "amount"},
	{Name: "merchant", Aliases: strings.Fields("merchant_id")},
	{Name: "account", Aliases: strings.Fields("account_id account_ref account_reference account_reference_id")},
	{Name: "sec_code", Aliases: strings.Fields("sec")},
	{Name: "code", Aliases: strings.Fields("return_code reason_code")},
	{Name: "sequence"},
}

// spellings maps a folded word to its kind.
var spellings = func() map[string]string {
	m := map[string]string{
		"sale": debit, "charge": debit, "payout": credit, "declined": rejected, "funded": "settled", "settlement": "settled",
		"return": returned, "collected": recovered, "noc": accountChanged, "noticeofchange": accountChanged,
	}
	for _, kind := range Kinds() {
		m[table.Fold(kind)] = kind
	}
	return m
}()

// Format settles what an export leaves open.
type Format struct {
	table.Dates
	// Unit is that of a column named just "amount": "cents" or "dollars".
	Unit string
}

// maxFaults is enough to show whether a fault is one row's or a column's.
const maxFaults = 5

// ReadExport reads the old path's calls and facts. It refuses the whole file
// for one bad row, since a row left out would show as a false difference.
func ReadExport(r io.Reader, f Format) ([]store.Act, error) {
	rows, err := table.Read(r, columns...)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(r table.Row) bool { // a total, or a note
		return r.Get("kind") == "" && r.Get("at") == "" && !monolithapi.IsUUID(r.Get("payment_id"))
	})
	if len(rows) == 0 {
		return nil, errors.New("the file has a header and no rows")
	}
	f.Dates = f.Proved(rows, "at")
	acts := make([]store.Act, len(rows))
	var faults []error
	for i := 0; i < len(rows) && len(faults) < maxFaults; i++ {
		if acts[i], err = f.read(rows[i]); err != nil {
			faults = append(faults, err)
		}
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	numberReturns(acts)
	return acts, nil
}

var providersID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func (f Format) read(row table.Row) (a store.Act, err error) {
	a = store.Act{
		Payment: strings.Trim(row.Get("payment_id"), "{}"), Kind: spellings[table.Fold(row.Get("kind"))],
		Merchant: row.Get("merchant"), Account: row.Get("account"),
		SECCode: strings.ToUpper(row.Get("sec_code")), Code: strings.ToUpper(row.Get("code")),
	}
	switch {
	case a.Kind == "":
		return a, row.Fault("kind", fmt.Errorf("must be one of %s", strings.Join(Kinds(), ", ")))
	case monolithapi.IsUUID(a.Payment):
		a.Payment = strings.ToLower(a.Payment)
	case isCall(a.Kind) || !providersID.MatchString(a.Payment):
		return a, row.Fault("payment_id", errors.New("must be the UUID, with its hyphens, that the processor has as the transaction number"))
	}
	if a.At, err = f.Parse(row.Get("at")); err != nil {
		return a, row.Fault("at", err)
	}
	if n := row.Get("sequence"); n != "" {
		if a.Sequence, err = strconv.Atoi(n); err != nil || a.Sequence < 0 {
			return a, row.Fault("sequence", errors.New("must be a whole number, or blank"))
		}
	}
	if a.AmountCents, err = f.amount(row); err == nil && a.AmountCents == 0 && startsPayment(a.Kind) {
		err = fmt.Errorf("line %d: a %s needs an amount, in a column named amount_cents or amount_dollars", row.Line, a.Kind)
	}
	return a, err
}

// numberReturns gives returns and recoveries the contract's sequence where the
// export has none. It grows with each return that is later than a recovery.
func numberReturns(acts []store.Act) {
	byPayment := map[string][]*store.Act{}
	for i, a := range acts {
		if a.Kind == returned || a.Kind == recovered {
			byPayment[a.Payment] = append(byPayment[a.Payment], &acts[i])
		}
	}
	for _, list := range byPayment {
		// On one day a return comes before its recovery.
		slices.SortFunc(list, func(a, b *store.Act) int { return cmp.Or(byTime(*a, *b), cmp.Compare(b.Kind, a.Kind)) })
		n := 1
		for i, a := range list {
			if i > 0 && a.Kind == returned && list[i-1].Kind == recovered {
				n++
			}
			a.Sequence = cmp.Or(a.Sequence, n)
		}
	}
}
