package profitstars

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/achrelay/achrelay/internal/processor"
)

type operationType int

const (
	opOther operationType = iota
	opSale
	opCredit
	opRefund
)

var operationTypes = byName(map[operationType]string{
	opSale:   "Sale SDSale Same_Day_Sale",
	opCredit: "Credit SDCredit Same_Day_Credit",
	opRefund: "Refund",
})

func operationOf(row *element) operationType {
	return operationTypes[fold(cmp.Or(row.get("OperationType"), "Sale"))]
}

var transactionStatuses = byName(map[processor.Status]string{
	processor.Accepted:  "Approved Pending __Queued __Batched",
	processor.Sent:      "Processed",
	processor.Held:      "Awaiting_Approval Suspended",
	processor.Declined:  "Declined",
	processor.Voided:    "Voided",
	processor.Returned:  "Uncollected_NSF Invalid__Closed_Account Disputed Unauthorized In_Collection In_Research",
	processor.Recovered: "Collected",
})

// settlementStatuses say how far a processed transaction has come.
var settlementStatuses = byName(map[processor.Status]string{
	processor.Sent: `To_Be_Originated Originating Originated_Settlement_Pending Settling Originated_SDACH
		No_Settlement_Needed __NONE`,
	processor.Settled:  "Settled Settled_SDACH",
	processor.Returned: "Charged_Back",
})

// statusOf is [processor.Missing] for a status that is not understood.
func statusOf(row *element) processor.Status {
	status := transactionStatuses[fold(row.get("TransactionStatus"))]
	if status == processor.Sent {
		return settlementStatuses[fold(cmp.Or(row.get("SettlementStatus"), "__NONE"))]
	}
	return status
}

// declineCode is why a row was declined. The known schema has no such column,
// so it is often empty.
func declineCode(row *element) string {
	code := cmp.Or(row.get("AuthResponse"), row.get("ResponseCode"))
	if v := verdicts[fold(code)]; v == declined || v == duplicate || v == overVelocity {
		return clip(code)
	}
	return ""
}

// isBlank spots the default-valued object that .NET may return for a miss.
func isBlank(row *element) bool {
	return row.get("TransactionNumber") == "" && row.get("ReferenceNumber") == "" &&
		strings.Trim(row.get("TotalAmount"), "0.") == ""
}

// readPayment reads a WSTransaction that was looked up under m.
func readPayment(row *element, id string, m merchant) (processor.Payment, error) {
	if location := row.get("LocationId"); isID(location) {
		m.location = location
	}
	cents, exact := parseCents(row.get("TotalAmount"))
	p := processor.Payment{
		ID: id, Processor: Name, Merchant: m.String(), Ref: reference(row),
		AmountCents: cents, Credit: operationOf(row) == opCredit, Status: statusOf(row),
	}
	switch {
	case p.Status == processor.Missing:
		return p, fmt.Errorf("%w: the status is %q, with settlement %q", processor.ErrNeedsPerson,
			clip(row.get("TransactionStatus")), clip(row.get("SettlementStatus")))
	case operationOf(row) == opOther:
		return p, fmt.Errorf("%w: the operation is %q", processor.ErrNeedsPerson, clip(row.get("OperationType")))
	case !exact:
		return p, fmt.Errorf("%w: the amount is not a whole number of cents", processor.ErrNeedsPerson)
	case p.Status == processor.Declined:
		p.Code = cmp.Or(declineCode(row), "Declined")
	}
	return p, nil
}
