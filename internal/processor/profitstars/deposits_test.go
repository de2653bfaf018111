package profitstars_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
)

const (
	batches = "GetCreditandDebitReports"
	lines   = "CreditsandDebitsTransactionDetailReport"
)

func batchRow(status, amount string) string {
	return "<WSCreditDebitReport><BatchStatus>" + status + "</BatchStatus><EffectiveDate>2026-03-05T00:00:00-06:00</EffectiveDate>" +
		"<BatchId>9</BatchId><Amount>" + amount + "</Amount></WSCreditDebitReport>"
}

func lineRow(entryType, amount, details string) string {
	return "<WSSettlementBatch><EntryType>" + entryType + "</EntryType><Amount>" + amount + "</Amount>" +
		"<transactionDetails>" + details + "</transactionDetails></WSSettlementBatch>"
}

func TestBatches(t *testing.T) {
	c, _ := answering(replies{batches: result(batchRow("To Be Processed", "250000000.5000"), batchRow("WriteOff", "-0.05"), batchRow("Novel", "0"))})
	got, err := c.Batches(t.Context(), merchant, thursday, thursday)
	require.NoError(t, err)
	assert.Equal(t, []processor.Batch{
		{ID: "9", Date: "2026-03-05", Status: "To Be Processed", AmountCents: 25_000_000_050},
		{ID: "9", Date: "2026-03-05", Status: "WriteOff", Troubled: true, AmountCents: -5},
		{ID: "9", Date: "2026-03-05", Status: "Novel", Troubled: true},
	}, got)

	c, _ = answering(replies{batches: result(batchRow("Processed", "1.005"))})
	_, err = c.Batches(t.Context(), merchant, thursday, thursday)
	require.ErrorContains(t, err, "row 1 has an unreadable")
}

func TestLines(t *testing.T) {
	c, _ := answering(replies{lines: result(
		lineRow("Sale", "125.4000", "<Description>Client 7</Description><Field1>"+id+"</Field1>"),
		lineRow("Refund", "-1", "<TransactionNumber>"+otherID+"</TransactionNumber><Field1>"+id+"</Field1>"),
		lineRow("Discount Rate", "-0.25", ""), lineRow("Sweep", "3", ""),
	)})
	got, err := c.Lines(t.Context(), merchant, "9")
	require.NoError(t, err)
	assert.Equal(t, []processor.Line{
		{Kind: processor.PaymentLine, AmountCents: 12540, PaymentID: id},
		{Kind: processor.RefundLine, AmountCents: -100, PaymentID: otherID},
		{Kind: processor.FeeLine, AmountCents: -25},
		{Kind: processor.AdjustmentLine, AmountCents: 300, Reason: "Sweep"},
	}, got)
}

func FuzzDeposits(f *testing.F) {
	f.Add(batchRow("Processed", "-1.5"))
	f.Add(lineRow("Sale", "1", "<Field1>"+id+"</Field1>"))
	f.Fuzz(func(t *testing.T, text string) {
		c, _ := answering(replies{batches: result(text), lines: result(text)})
		read, _ := c.Batches(t.Context(), merchant, thursday, thursday)
		for _, b := range read {
			require.Regexp(t, `^[+-]?\d+ \d{4}-\d\d-\d\d$`, b.ID+" "+b.Date)
		}
		parts, _ := c.Lines(t.Context(), merchant, "9")
		for _, l := range parts {
			require.NotEmpty(t, l.Kind)
			require.Regexp(t, `^([0-9a-f-]{36})?$`, l.PaymentID)
		}
	})
}
