package profitstars_test

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
)

func TestStatuses(t *testing.T) {
	check := func(want processor.Status, row string) {
		c, _ := answering(replies{byField1: matches(row)})
		p, err := c.Lookup(t.Context(), query)
		assert.Equal(t, want, p.Status, row)
		if want == processor.Missing {
			requireOutcome(t, processor.ErrNeedsPerson, err)
		}
	}
	for want, names := range map[processor.Status]string{
		processor.Accepted:  "Approved Pending __Queued __Batched",
		processor.Held:      "Awaiting_Approval Suspended",
		processor.Declined:  "Declined",
		processor.Voided:    "Voided",
		processor.Returned:  "Uncollected_NSF Invalid__Closed_Account Disputed Unauthorized In_Collection In_Research",
		processor.Recovered: "Collected",
		processor.Missing:   "Error Resolved Awaiting_Capture Other_Check21_Returns __CHARGEBACKS __NONE Added_Next_Year",
	} {
		for name := range strings.FieldsSeq(names) {
			check(want, transaction(name))
		}
	}
	for want, names := range map[processor.Status]string{
		processor.Sent:     "To_Be_Originated Originating Originated_Settlement_Pending Settling Originated_SDACH No_Settlement_Needed __NONE",
		processor.Settled:  "Settled Settled_SDACH",
		processor.Returned: "Charged_Back",
		processor.Missing:  "Added_Next_Year",
	} {
		for name := range strings.FieldsSeq(names) {
			check(want, transaction("Processed", "SettlementStatus", name))
		}
	}
	check(processor.Returned, transaction("Invalid / Closed Account", "SettlementStatus", "Settled"))
}

// inTurn gives each answer once.
func inTurn[A ~func(http.ResponseWriter, string)](answers ...A) A {
	return func(w http.ResponseWriter, op string) {
		answers[0](w, op)
		answers = answers[1:]
	}
}

func TestLookup(t *testing.T) {
	var (
		live     = transaction("Approved", "ReferenceNumber", "T:LIVE")
		bare     = transaction("Approved")
		twin     = transaction("Declined", "ReferenceNumber", "T:TWIN")
		refund   = transaction("Approved", "OperationType", "Refund", "ReferenceNumber", "T:REFUND")
		moved    = transaction("Approved", "LocationId", "702")
		blank    = result(`<EntityId>0</EntityId><TransactionStatus>Approved</TransactionStatus><TotalAmount>0</TotalAmount>`)
		notFound = fault("System.ArgumentException: Transaction not found")
		badGuess = fault("System.ArgumentNullException: Value cannot be null")
	)
	type found struct {
		status           processor.Status
		ref              string
		refunded, credit bool
	}
	accepted := func(ref string) found { return found{status: processor.Accepted, ref: ref} }
	for name, tc := range map[string]struct {
		replies          replies
		merchant, ref    string
		want             found
		wantMerchant     string
		err              error
		lastCallContains string
	}{
		"both ways":             {replies: replies{byField1: matches(bare), byNumber: result(live)}, want: accepted("T:LIVE")},
		"sent without Field1":   {replies: replies{byNumber: result(live)}, want: accepted("T:LIVE")},
		"twin first":            {replies: replies{byField1: matches(twin, bare), byNumber: result(live)}, want: accepted("T:LIVE")},
		"twin's reference":      {replies: replies{byField1: matches(bare, twin), byNumber: result(twin)}, want: accepted("")},
		"only twin has Field1":  {replies: replies{byField1: matches(twin), byNumber: result(live)}, want: accepted("T:LIVE")},
		"voided, with a twin":   {replies: replies{byField1: matches(transaction("Voided"), twin), byNumber: result(twin)}, want: found{status: processor.Voided}},
		"twin alone":            {replies: replies{byNumber: result(transaction("Declined", "AuthResponse", "Duplicate_Transaction"))}, err: processor.ErrNeedsPerson},
		"both appear meanwhile": {replies: replies{byField1: inTurn(matches(), matches(bare, twin)), byNumber: result(twin)}, want: accepted("")},
		"twin, by reference":    {replies: replies{byNumber: result(twin), byRef: result(bare)}, ref: "T:LIVE", want: accepted("T:LIVE")},
		"declined, no Field1":   {replies: replies{byNumber: result(twin)}, want: found{status: processor.Declined, ref: "T:TWIN"}},
		"two live":              {replies: replies{byField1: matches(bare, moved)}, err: processor.ErrNeedsPerson},
		"two live, one each":    {replies: replies{byField1: matches(bare), byNumber: result(transaction("Approved", "TotalAmount", "1"))}, err: processor.ErrNeedsPerson},
		"refunded":              {replies: replies{byField1: matches(bare, refund), byNumber: result(refund)}, want: found{status: processor.Accepted, refunded: true}},
		"refund voided":         {replies: replies{byField1: matches(bare, transaction("Voided", "OperationType", "Refund"))}, want: accepted("")},
		"refund alone":          {replies: replies{byNumber: result(refund)}, err: processor.ErrNeedsPerson},
		"credit":                {replies: replies{byField1: matches(transaction("Approved", "OperationType", "Credit"))}, want: found{status: processor.Accepted, credit: true}},
		"another's Field1":      {replies: replies{byField1: matches(transaction("Approved", "TransactionNumber", otherID))}},
		"fraction of a cent":    {replies: replies{byField1: matches(transaction("Approved", "TotalAmount", "125.4050"))}, err: processor.ErrNeedsPerson},
		"bad guess, found":      {replies: replies{byField1: matches(bare), byNumber: badGuess}, ref: "T:KNOWN", want: accepted("T:KNOWN")},
		"bad guess, not found":  {replies: replies{byNumber: badGuess}, err: errUnknown},
		"second lookup is down": {replies: replies{byField1: matches(bare), byNumber: raw(503, "")}, err: errUnknown},
		"empty miss":            {},
		"null miss":             {replies: replies{byNumber: raw(200, soap("<"+byNumber+"Response/>"))}},
		"default-valued miss":   {replies: replies{byNumber: blank, byRef: blank}, ref: "T:NONE"},
		"fault for a miss":      {replies: replies{byField1: notFound, byNumber: notFound, byRef: notFound}, ref: "T:NONE"},
		"404 is no miss":        {replies: replies{byField1: raw(404, "Not found")}, err: errUnknown},
		"unknown merchant":      {replies: replies{byField1: fault("Merchant not found")}, err: processor.ErrDenied},
		"another location":      {replies: replies{byField1: matches(moved)}, want: accepted(""), wantMerchant: "700/702", lastCallContains: "<locationId>702<"},
		"bare entity":           {replies: replies{byField1: matches(bare), byNumber: result(live)}, merchant: "700", want: accepted("T:LIVE")},
		"by reference": {replies: replies{byRef: result(transaction("Approved", "TransactionNumber", "old-17"))}, ref: "T:OLD",
			want: accepted("T:OLD"), lastCallContains: "<locationId>701</locationId><referenceNumber>T:OLD<"},
		"another's reference": {replies: replies{byRef: result(transaction("Approved", "TransactionNumber", otherID))}, ref: "T:OLD", err: processor.ErrNeedsPerson},
	} {
		t.Run(name, func(t *testing.T) {
			c, v := answering(tc.replies)
			p, err := c.Lookup(t.Context(), processor.Query{PaymentID: strings.ToUpper(id), Merchant: cmp.Or(tc.merchant, merchant), Ref: tc.ref})
			requireOutcome(t, tc.err, err)
			require.Equal(t, tc.want, found{p.Status, p.Ref, p.Refunded, p.Credit})
			assert.Contains(t, v.bodies[0], "<TransField1>"+id+"<")
			assert.Contains(t, v.bodies[len(v.bodies)-1], tc.lastCallContains)
			if p.Status != processor.Missing {
				assert.Equal(t, id, p.ID)
				assert.Equal(t, cmp.Or(tc.wantMerchant, merchant), p.Merchant)
				assert.EqualValues(t, 12540, p.AmountCents)
			}
		})
	}
}
