package profitstars_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestSaleOnTheWire(t *testing.T) {
	c, v := answering(replies{sale: code("Success")})
	cmd := debit
	cmd.PaymentID, cmd.Account = strings.ToUpper(id), "a<b>&c"
	p, err := c.Submit(t.Context(), cmd)
	require.NoError(t, err)
	assert.Equal(t, processor.Payment{ID: id, Processor: "profitstars", Merchant: merchant, Ref: "T:REPLY", AmountCents: 12540, Status: processor.Accepted}, p)
	assert.Equal(t, "/PV/PaymentVault.asmx", v.requests[0].URL.Path)
	assert.Equal(t, "text/xml; charset=utf-8", v.requests[0].Header.Get("Content-Type"))
	assert.Equal(t, `"https://ssl.selectpayment.com/PV/SaleFromBankAccount"`, v.requests[0].Header.Get("SOAPAction"))
	assert.Equal(t, []string{`<?xml version="1.0" encoding="utf-8"?><s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">` +
		`<s:Body><SaleFromBankAccount xmlns="https://ssl.selectpayment.com/PV">` +
		`<storeId>12</storeId><storeKey>` + storeKey + `</storeKey><entityId>700</entityId><locationId>701</locationId>` +
		`<accountReferenceId>a&lt;b&gt;&amp;c</accountReferenceId><paymentOrigin>Internet</paymentOrigin>` +
		`<notificationMethod>Merchant_Notify</notificationMethod><Amount>125.40</Amount><TaxAmount>0</TaxAmount><ShippingAmount>0</ShippingAmount>` +
		`<TransactionNumber>` + id + `</TransactionNumber><Field1>` + id + `</Field1></SaleFromBankAccount></s:Body></s:Envelope>`}, v.bodies)
}

func TestPaymentOrigins(t *testing.T) {
	for _, tc := range []struct {
		action                 monolithapi.Action
		sec, operation, origin string
	}{
		{monolithapi.Debit, "WEB", sale, "Internet"},
		{monolithapi.Debit, "TEL", sale, "Telephone_Operator"},
		{monolithapi.Debit, "PPD", sale, "Signature_Original"},
		{monolithapi.Debit, "CCD", sale, "Signature_Original"},
		{monolithapi.Credit, "WEB", "CreditToBankAccount", "Signature_Original"},
	} {
		c, v := answering(replies{tc.operation: code("Success")})
		cmd := debit
		cmd.Action, cmd.SECCode = tc.action, tc.sec
		p, err := c.Submit(t.Context(), cmd)
		require.NoError(t, err)
		assert.Equal(t, tc.action == monolithapi.Credit, p.Credit)
		assert.Contains(t, v.bodies[0], "<paymentOrigin>"+tc.origin+"<")
	}
}

func TestVet(t *testing.T) {
	c, _ := answering(nil)
	refuses := func(field string, cmd monolithapi.Command) {
		refusal := c.Vet(cmd)
		require.NotNil(t, refusal, "%+v", cmd)
		assert.Equal(t, processor.CodeInvalid, refusal.Code)
		assert.Regexp(t, "^"+field+": ", refusal.Reason)
	}
	for _, m := range []string{"", "700", "700/", "/701", "0700/701", "+700/701", "700/-1", "0/1", "700/701/702", "700/ 701", "a/b", "2147483648/1"} {
		refuses("merchant", monolithapi.Command{Action: monolithapi.Void, Merchant: m})
	}
	refuses("account", monolithapi.Command{Action: monolithapi.Debit, Merchant: merchant, Account: strings.Repeat("a", 51)})
	refuses("sec_code", monolithapi.Command{Action: monolithapi.Credit, Merchant: merchant, SECCode: "TEL"})
	assert.Nil(t, c.Vet(monolithapi.Command{Action: monolithapi.Debit, Merchant: "2147483647/1", Account: strings.Repeat("é", 50), SECCode: "TEL"}))
}

//nolint:misspell // the vendor spells one code that way
func TestResponseCodes(t *testing.T) {
	for _, tc := range []struct {
		codes   string
		status  processor.Status
		err     error // when a lookup finds nothing
		looksUp bool
		reverse error // of a void or a refund
	}{
		{codes: "Success", status: processor.Accepted},
		{codes: "Manager_Approval_Required", status: processor.Held, reverse: processor.ErrNeedsPerson},
		{codes: `Declined Customer_Opt_Out_Conversion Merchant_Opt_Out_Customer Data_Not_Valid Account_Invalid_Routing Error_Invalid_Format
			NSF Uncollected Fraud_Multiple Fraud_Single Stop_Payment Non_Participant Law_Prohibits Customer_Opt_Out_All Account_Closed
			Account_Invalid Account_Not_ACHable Account_Holder_Deceased Account_Frozen Account_Not_DDA Account_No_Debits
			AVS_Declined CCVS_Declined Expired Authorizer_Supressed_Data`, status: processor.Declined, reverse: processor.ErrRefused},
		{codes: "Duplicate_Transaction Error_Invalid_State Error_Transaction_Not_Found", err: errUnknown, looksUp: true, reverse: processor.ErrRefused},
		{codes: "Velocity_Count Velocity_Amount", err: errUnknown, looksUp: true, reverse: errUnknown},
		{codes: "Error_Timeout Error_Internal Error_Connection", err: errUnknown, reverse: errUnknown},
		{codes: `Error_Not_Supported Error_Not_Subscribed Error_Invalid_Terminal Error_Terminal_Disabled Error_Batch_Closed
			Error_Invalid_Batch Error_MaxData_Exceeded`, err: processor.ErrDenied, reverse: processor.ErrDenied},
		{codes: `Processor_Approval_Required Error_Unspecified Account_Validated Funds_Available Account_New Account_Unknown
			__NONE __ERROR_BEGIN Added_Next_Year`, err: processor.ErrNeedsPerson, looksUp: true, reverse: processor.ErrNeedsPerson},
	} {
		for name := range strings.FieldsSeq(tc.codes) {
			t.Run(name, func(t *testing.T) {
				c, v := answering(replies{sale: code(name), "VoidTransaction": code(name), "RefundTransaction": code(name)})
				p, err := c.Submit(t.Context(), debit)
				requireOutcome(t, tc.err, err)
				assert.Equal(t, tc.status, p.Status)
				assert.Equal(t, tc.looksUp, len(v.calls) > 1)
				if tc.status == processor.Declined {
					assert.Equal(t, name, p.Code)
					assert.Equal(t, "free text", p.Reason)
				}
				if tc.looksUp {
					v.replies[byField1] = matches(transaction("Suspended"))
					p, err = c.Submit(t.Context(), debit)
					require.NoError(t, err)
					assert.Equal(t, processor.Held, p.Status)
					assert.Empty(t, p.Ref, "the reply's reference may be a twin's")
				}
				found := processor.Payment{Merchant: merchant, Ref: "T:LIVE"}
				requireOutcome(t, tc.reverse, c.Void(t.Context(), found))
				requireOutcome(t, tc.reverse, c.Refund(t.Context(), found))
				assert.Contains(t, v.bodies[len(v.bodies)-1], "<locationId>701</locationId><originalReferenceNumber>T:LIVE<")
			})
		}
	}
}

func TestLookupAfterADuplicatePromisesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		lookup reply
		want   error
	}{
		"throttled":      {raw(429, ""), errUnknown},
		"denied":         {fault(badCredentials), errUnknown},
		"unknown status": {matches(transaction("Resolved")), errUnknown},
		"only the twin":  {matches(transaction("Declined", "AuthResponse", "Duplicate_Transaction")), errUnknown},
		"two live":       {matches(transaction("Approved"), transaction("Processed")), processor.ErrNeedsPerson},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := answering(replies{sale: code("Duplicate_Transaction"), byField1: tc.lookup})
			p, err := c.Submit(t.Context(), debit)
			requireOutcome(t, tc.want, err)
			assert.Equal(t, processor.Missing, p.Status)
		})
	}
}

func TestDeclineFoundByLookup(t *testing.T) {
	for answer, want := range map[string]string{"Velocity_Amount": "Velocity_Amount", "Duplicate_Transaction": "Declined"} {
		c, _ := answering(replies{sale: code(answer), byField1: matches(transaction("Declined"))})
		p, err := c.Submit(t.Context(), debit)
		require.NoError(t, err)
		assert.Equal(t, processor.Declined, p.Status)
		assert.Equal(t, want, p.Code)
	}
}

func TestFaults(t *testing.T) {
	for _, tc := range []struct {
		text         string
		submit, void error
	}{
		{"Server was unable to read request. ---> There is an error in XML document (1, 2).", nil, processor.ErrRefused},
		{"System.ArgumentException: bad accountReferenceId", processor.ErrNeedsPerson, processor.ErrRefused},
		{"This transaction cannot be refunded", processor.ErrNeedsPerson, processor.ErrRefused},
		{"Transaction T:LIVE was not found", processor.ErrNeedsPerson, processor.ErrRefused},
		{badCredentials, processor.ErrDenied, processor.ErrDenied},
		{"System.ArgumentException: Invalid StoreKey", processor.ErrDenied, processor.ErrDenied},
		{"System.ArgumentException: Entity 700 was not found", processor.ErrDenied, processor.ErrDenied},
		{"The security token has expired", processor.ErrDenied, processor.ErrDenied},
		{"Object reference not set to an instance of an object.\n at Check(invalid credentials)", errUnknown, errUnknown},
		{"SqlException: Login failed. The transaction server was not found", errUnknown, errUnknown},
		{"AuthenticationException: The remote certificate is invalid", errUnknown, errUnknown},
	} {
		t.Run(tc.text, func(t *testing.T) {
			c, _ := answering(replies{sale: fault(tc.text), "VoidTransaction": fault(tc.text)})
			p, err := c.Submit(t.Context(), debit)
			requireOutcome(t, tc.submit, err)
			assert.Equal(t, tc.submit == nil, p.Status == processor.Declined)
			requireOutcome(t, tc.void, c.Void(t.Context(), processor.Payment{Merchant: merchant, Ref: "T:LIVE"}))
		})
	}
}

func TestReversalNeedsAReference(t *testing.T) {
	c, v := answering(nil)
	requireOutcome(t, processor.ErrRefused, c.Void(t.Context(), processor.Payment{Merchant: merchant}))
	requireOutcome(t, processor.ErrRefused, c.Refund(t.Context(), processor.Payment{Merchant: merchant}))
	assert.Empty(t, v.calls)
}
