package profitstars

import "cmp"

const (
	doesNotExist = "Error_DoesNotExist"
	notUnique    = "Error_UniqueConstraint"
)

type updateResult struct {
	Value   string `xml:"returnValue"`
	Message string `xml:"message,omitempty"`
}

func (s *Simulator) registerCustomer(c *call) action {
	customer := c.get("customer")
	number := customer.text("CustomerNumber")
	return func(e *entity) (any, error) {
		switch {
		case number == "" || !customer.fits(50, "CustomerNumber"):
			return nil, badArgument("CustomerNumber must have 1 to 50 characters.")
		case e.customers[number]:
			return updateResult{notUnique, "The customer number is in use."}, nil
		}
		e.customers[number] = true
		return updateResult{Value: success}, nil
	}
}

func (s *Simulator) registerAccount(c *call) action {
	account := c.get("account")
	id, number := account.text("AccountReferenceID"), account.text("AccountNumber")
	routing := account.get("RoutingNumber").integer(32)
	h := holder{
		customer:    account.text("CustomerNumber"),
		name:        account.text("NameOnAccount"),
		accountType: account.get("AccountType").enum(accountTypes),
		last4:       number[max(len(number)-4, 0):],
	}
	return func(e *entity) (any, error) {
		_, taken := e.accounts[id]
		switch {
		case h.name == "" || !account.fits(50, "NameOnAccount", "AccountName", "AccountReferenceID"):
			return nil, badArgument("NameOnAccount is required, and names and ids have at most 50 characters.")
		case number == "" || !account.fits(17, "AccountNumber"):
			return nil, badArgument("AccountNumber must have 1 to 17 characters.")
		case !validRouting(routing):
			return nil, badArgument("RoutingNumber is not valid.")
		case !e.customers[h.customer]:
			return updateResult{doesNotExist, "The customer does not exist."}, nil
		case taken && id != "":
			return updateResult{notUnique, "The account reference id is in use."}, nil
		}
		e.accounts[id] = h
		return updateResult{Value: success}, nil
	}
}

// validRouting applies the ABA check digit rule.
func validRouting(number int64) bool {
	var sum int64
	rest := number
	for _, weight := range []int64{1, 7, 3, 1, 7, 3, 1, 7, 3} {
		sum += rest % 10 * weight
		rest /= 10
	}
	return number > 0 && rest == 0 && sum%10 == 0
}

// holderOf finds a vaulted account, or makes one up where any is accepted.
func (s *Simulator) holderOf(e *entity, account string) (h holder, found bool) {
	h, found = e.accounts[account]
	stranger := holder{customer: "7", name: "Client 7", accountType: "Checking", last4: "6789"}
	return cmp.Or(h, stranger), account != "" && (found || !s.config.OnlyVaulted)
}
