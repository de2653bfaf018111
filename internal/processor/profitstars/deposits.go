package profitstars

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/processor"
)

var _ processor.Depositor = (*Client)(nil)

// untroubled leaves out every status that needs a person, and any new one.
var untroubled = byName(map[bool]string{true: "ToBeProcessed InProcess Processed"})

var lineKinds = byName(map[processor.LineKind]string{
	processor.PaymentLine: "Sale",
	processor.ReturnLine:  "Return",
	processor.RefundLine:  "Refund",
	processor.FeeLine:     "Discount_Rate Billing",
})

// Batches lists a merchant's settlement batches.
func (c *Client) Batches(ctx context.Context, name string, from, to time.Time) ([]processor.Batch, error) {
	const operation = "GetCreditandDebitReports"
	m, err := locatedMerchant(name)
	if err != nil {
		return nil, err
	}
	// With no offset, the vendor reads the days in whichever zone it keeps.
	result, err := c.call(ctx, m, reporting, operation, list("locationIds", "int", m.location),
		field("beginDate", from.Format(time.DateOnly)+"T00:00:00"), field("endDate", to.Format(time.DateOnly)+"T23:59:59"))
	if err != nil {
		return nil, err
	}
	if len(result.items()) >= c.cfg.RowCap {
		return nil, fmt.Errorf("%s: %w: the list may have been cut short, so ask for fewer days", operation, processor.ErrIncomplete)
	}
	var batches []processor.Batch
	for i, row := range result.items() {
		id, status := row.get("BatchId"), row.get("BatchStatus")
		date, _, _ := strings.Cut(row.get("EffectiveDate"), "T")
		_, idErr := strconv.ParseInt(id, 10, 64)
		_, dateErr := time.Parse(time.DateOnly, date)
		cents, ok := parseSignedCents(row.get("Amount"))
		if idErr != nil || dateErr != nil || !ok {
			return nil, fmt.Errorf("%s: row %d has an unreadable id, date or amount", operation, i+1)
		}
		batches = append(batches, processor.Batch{
			ID: id, Date: date, Status: clip(status), Troubled: !untroubled[fold(status)],
			Description: clip(row.get("Description")), AmountCents: cents,
		})
	}
	return batches, nil
}

// Lines leaves out each transaction's own description, which can name its payer.
func (c *Client) Lines(ctx context.Context, name, batchID string) ([]processor.Line, error) {
	const operation = "CreditsandDebitsTransactionDetailReport"
	m, err := locatedMerchant(name)
	if err != nil {
		return nil, err
	}
	result, err := c.call(ctx, m, reporting, operation, field("batchId", batchID))
	if err != nil {
		return nil, err
	}
	var lines []processor.Line
	for i, row := range result.items() {
		cents, ok := parseSignedCents(row.get("Amount"))
		if !ok {
			return nil, fmt.Errorf("%s: line %d has an unreadable amount", operation, i+1)
		}
		details, entryType := row.child("transactionDetails"), row.get("EntryType")
		line := processor.Line{Kind: lineKinds[fold(entryType)], AmountCents: cents, Ref: reference(details), Reason: clip(row.get("Reason"))}
		if line.Kind == "" {
			line.Kind, line.Reason = processor.AdjustmentLine, cmp.Or(line.Reason, clip(entryType))
		}
		for _, number := range []string{"Field1", "TransactionNumber"} { // the second outranks the first
			if id, ok := parseID(details.get(number)); ok {
				line.PaymentID = id
			}
		}
		if made, ok := parseTime(details.get("TransactionDate")); ok {
			line.Made = made
		}
		lines = append(lines, line)
	}
	return lines, nil
}
