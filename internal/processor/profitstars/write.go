package profitstars

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/monolithapi"
)

const maxAccountLength = 50

// verdict is what a ResponseCode means. The Success and Error flags beside the
// code are not read: a duplicate and a decline set them alike.
type verdict int

const (
	unexplained verdict = iota // Error_Unspecified, and any code not listed
	accepted
	awaitsApproval
	declined
	duplicate
	overVelocity // declined, or suspended and approved later
	wrongState
	transient
	badSetup
)

//nolint:misspell // the vendor spells one code that way
var verdicts = byName(map[verdict]string{
	accepted:       "Success",
	awaitsApproval: "Manager_Approval_Required",
	duplicate:      "Duplicate_Transaction",
	overVelocity:   "Velocity_Count Velocity_Amount",
	wrongState:     "Error_Invalid_State Error_Transaction_Not_Found",
	transient:      "Error_Timeout Error_Internal Error_Connection",
	badSetup: `Error_Not_Supported Error_Not_Subscribed Error_Invalid_Terminal Error_Terminal_Disabled
		Error_Batch_Closed Error_Invalid_Batch Error_MaxData_Exceeded`,
	declined: `Declined Customer_Opt_Out_Conversion Merchant_Opt_Out_Customer Customer_Opt_Out_All
		Data_Not_Valid Account_Invalid_Routing Error_Invalid_Format
		NSF Uncollected Fraud_Multiple Fraud_Single Stop_Payment Non_Participant Law_Prohibits
		Account_Closed Account_Invalid Account_Not_ACHable Account_Holder_Deceased Account_Frozen
		Account_Not_DDA Account_No_Debits AVS_Declined CCVS_Declined Expired Authorizer_Supressed_Data`,
})

// answer is the vendor's reply to a sale, credit, void or refund.
type answer struct {
	verdict            verdict
	code, message, ref string
}

func (a answer) String() string { return strings.TrimSuffix(a.code+": "+a.message, ": ") }

// transact makes a call that moves money, and deals with the codes that mean
// the same for all such calls.
func (c *Client) transact(ctx context.Context, m merchant, service, operation string, fields ...*element) (answer, error) {
	result, err := c.call(ctx, m, service, operation, append([]*element{field("locationId", m.location)}, fields...)...)
	if err != nil {
		return answer{}, err
	}
	code := result.get("ResponseCode")
	a := answer{verdicts[fold(code)], clip(code), result.get("ResponseMessage"), reference(result)}
	switch {
	case code == "":
		return a, fmt.Errorf("%s: the reply has no ResponseCode", operation)
	case a.verdict == transient:
		return a, fmt.Errorf("%s: outcome unknown: %s", operation, a)
	case a.verdict == badSetup:
		return a, fmt.Errorf("%s: %w: %s", operation, processor.ErrDenied, a)
	}
	return a, nil
}

// Vet refuses what the vendor's wire cannot carry.
func (c *Client) Vet(cmd monolithapi.Command) *processor.Refusal {
	var reason string
	switch _, err := locatedMerchant(cmd.Merchant); {
	case err != nil:
		reason = merchantRule
	case len(utf16.Encode([]rune(cmd.Account))) > maxAccountLength: // as .NET counts
		reason = fmt.Sprintf("account: must be at most %d characters", maxAccountLength)
	case cmd.Action == monolithapi.Credit && strings.EqualFold(cmd.SECCode, "TEL"):
		reason = "sec_code: TEL is for debits only"
	default:
		return nil
	}
	return &processor.Refusal{Code: processor.CodeInvalid, Reason: reason}
}

// Submit debits or credits a vaulted account.
func (c *Client) Submit(ctx context.Context, cmd monolithapi.Command) (processor.Payment, error) {
	p := processor.Payment{
		ID: strings.ToLower(cmd.PaymentID), Processor: Name, Merchant: cmd.Merchant,
		AmountCents: cmd.AmountCents, Credit: cmd.Action == monolithapi.Credit,
	}
	m, err := locatedMerchant(cmd.Merchant)
	if err != nil {
		return processor.Payment{}, err
	}
	operation, ok := operations[cmd.Action]
	if !ok {
		return processor.Payment{}, fmt.Errorf("%w: only a debit or a credit can be submitted", processor.ErrNeedsPerson)
	}
	a, err := c.transact(ctx, m, vault, operation,
		field("accountReferenceId", cmd.Account),
		field("paymentOrigin", paymentOrigin(cmd)),
		field("notificationMethod", "Merchant_Notify"),
		field("Amount", formatDollars(cmd.AmountCents)), field("TaxAmount", "0"), field("ShippingAmount", "0"),
		field("TransactionNumber", p.ID),
		// Only the lookup by Field1 shows every match.
		field("Field1", p.ID))
	switch kindOf(err) {
	case faultMalformed:
		a = answer{verdict: declined, code: processor.CodeInvalid, message: err.Error()}
	case faultArgument, faultState, faultNotFound:
		return c.resolve(ctx, p, answer{verdict: unexplained}, err.Error())
	default:
		if err != nil {
			return processor.Payment{}, err
		}
	}
	switch a.verdict {
	case accepted:
		p.Status, p.Ref = processor.Accepted, a.ref
	case awaitsApproval:
		p.Status, p.Ref = processor.Held, a.ref
	case declined:
		p.Status, p.Ref, p.Code, p.Reason = processor.Declined, a.ref, a.code, a.message
	default:
		return c.resolve(ctx, p, a, operation+": "+a.String())
	}
	return p, nil
}

var operations = map[monolithapi.Action]string{
	monolithapi.Debit:  "SaleFromBankAccount",
	monolithapi.Credit: "CreditToBankAccount",
}

// paymentOrigin stands for the SEC code. The vendor itself chooses between PPD
// and CCD, and a payout is always one of those.
func paymentOrigin(cmd monolithapi.Command) string {
	switch sec := strings.ToUpper(cmd.SECCode); {
	case cmd.Action == monolithapi.Credit, sec == "PPD", sec == "CCD":
		return "Signature_Original"
	case sec == "TEL":
		return "Telephone_Operator"
	}
	return "Internet"
}

// resolve looks up a payment whose answer did not say what became of it.
func (c *Client) resolve(ctx context.Context, sent processor.Payment, a answer, said string) (processor.Payment, error) {
	p, err := c.Lookup(ctx, processor.Query{PaymentID: sent.ID, Merchant: sent.Merchant})
	if err == nil && p.Status != processor.Missing {
		if p.Status == processor.Declined && a.code != "" && a.verdict != duplicate {
			p.Code, p.Reason = a.code, a.message
		}
		return p, nil
	}
	// Only the lookup's words go on. Its ErrNotSent or ErrDenied would promise
	// that the write had no effect.
	found := cmp.Or(err, errors.New("no match")).Error()
	if a.verdict == unexplained || errors.Is(err, errTwoLive) {
		return processor.Payment{}, fmt.Errorf("%w: %s; lookup: %s", processor.ErrNeedsPerson, said, found)
	}
	return processor.Payment{}, fmt.Errorf("outcome unknown: %s; lookup: %s", said, found)
}

// Void cancels a payment that has not gone out.
func (c *Client) Void(ctx context.Context, p processor.Payment) error {
	return c.reverse(ctx, "VoidTransaction", p)
}

// Refund pays a payment back in full. The vendor takes no key for it, so a
// repeat may pay twice.
func (c *Client) Refund(ctx context.Context, p processor.Payment) error {
	return c.reverse(ctx, "RefundTransaction", p)
}

func (c *Client) reverse(ctx context.Context, operation string, p processor.Payment) error {
	if p.Ref == "" {
		return fmt.Errorf("%s: %w: the payment's reference number is not known", operation, processor.ErrRefused)
	}
	m, err := locatedMerchant(p.Merchant)
	if err != nil {
		return err
	}
	a, err := c.transact(ctx, m, processing, operation, field("originalReferenceNumber", p.Ref))
	switch kindOf(err) {
	case faultState, faultArgument, faultNotFound, faultMalformed:
		return fmt.Errorf("%w: %w", processor.ErrRefused, err)
	default:
		if err != nil {
			return err
		}
	}
	switch a.verdict {
	case accepted:
		return nil
	case wrongState, declined, duplicate:
		return fmt.Errorf("%s: %w: %s", operation, processor.ErrRefused, a)
	case overVelocity:
		return fmt.Errorf("%s: outcome unknown: %s", operation, a)
	default:
		return fmt.Errorf("%s: %w: %s", operation, processor.ErrNeedsPerson, a)
	}
}
