package monolithapi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Action is what a command asks of the processor.
type Action string

const (
	Debit  Action = "debit"  // take money from the account
	Credit Action = "credit" // pay money out, under a UUID of its own
	Void   Action = "void"   // cancel a payment before it goes out
	Refund Action = "refund" // pay a funded debit back in full
)

// StartsPayment tells a debit or credit from an action on an existing payment.
func (a Action) StartsPayment() bool { return a == Debit || a == Credit }

// Command asks the relay to move money. Its identity is PaymentID plus Action.
type Command struct {
	Action Action `json:"action"`
	// PaymentID is the UUID minted with the payment record.
	PaymentID string `json:"payment_id"`
	// Merchant is whose account the money lands in, in the processor's terms.
	// It has no default: a nil must not mix trust and operating funds.
	Merchant    string `json:"merchant"`
	AmountCents int64  `json:"amount_cents,omitempty"`
	// Account is the processor's vault reference, never a bank number.
	Account string `json:"account,omitempty"`
	// SECCode is WEB (the default), PPD, CCD or TEL.
	SECCode string `json:"sec_code,omitempty"`
	// NotAfter, when set, is the time past which the payment is not sent.
	NotAfter time.Time `json:"not_after,omitzero"`
	// ProcessorRef finds a payment submitted elsewhere, for a void or refund.
	ProcessorRef string `json:"processor_ref,omitempty"`
}

// ParseCommand reads and validates a command, and gives it one spelling. With
// a [*FieldError] it still returns the fields that could be read.
func ParseCommand(body []byte) (Command, error) {
	f, err := readFields(body)
	if err != nil {
		return Command{}, err
	}
	c := Command{
		Action:       Action(f.text("action")),
		PaymentID:    f.text("payment_id"),
		Merchant:     f.text("merchant"),
		AmountCents:  f.count("amount_cents", MaxAmountCents),
		Account:      f.text("account"),
		SECCode:      f.text("sec_code"),
		NotAfter:     f.time("not_after"),
		ProcessorRef: f.text("processor_ref"),
	}.canonical()
	return c, cmp.Or(f.err, c.Validate())
}

func (c Command) canonical() Command {
	c.Action = Action(strings.ToLower(string(c.Action)))
	if id, err := uuid.Parse(c.PaymentID); err == nil {
		c.PaymentID = id.String()
	}
	if c.Action.StartsPayment() {
		c.SECCode = cmp.Or(strings.ToUpper(c.SECCode), "WEB")
	}
	return c
}

// Validate returns a [*FieldError] for the first field that breaks the contract.
func (c Command) Validate() error {
	c = c.canonical()
	starts := c.Action.StartsPayment()
	switch {
	case !starts && c.Action != Void && c.Action != Refund:
		return &FieldError{"action", "must be debit, credit, void or refund"}
	case !IsUUID(c.PaymentID):
		return &FieldError{"payment_id", "must be a UUID"}
	case c.Merchant == "":
		return &FieldError{"merchant", "is required"}
	case c.AmountCents < 0, c.AmountCents > MaxAmountCents, starts && c.AmountCents == 0:
		return &FieldError{"amount_cents", countRule(MaxAmountCents)}
	case starts && c.Account == "":
		return &FieldError{"account", "is required"}
	case starts && !slices.Contains([]string{"WEB", "PPD", "CCD", "TEL"}, c.SECCode):
		return &FieldError{"sec_code", "must be WEB, PPD, CCD or TEL"}
	}
	return cmp.Or(checkName("merchant", c.Merchant), checkName("account", c.Account), checkName("processor_ref", c.ProcessorRef))
}

// IsUUID reports whether id is a UUID with hyphens, in any letter case.
func IsUUID(id string) bool { return len(id) == 36 && uuid.Validate(id) == nil }
