package audit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/internal/audit"
)

func TestEachWayToBeWrongIsFound(t *testing.T) {
	type evidence struct {
		audit.Evidence
		book  audit.Book
		entry audit.Entry
	}
	settled, conflict := audit.Fact{Payment: "p", Name: "settled"}, map[audit.Parking]bool{{Payment: "p", Cause: "conflict"}: true}
	for name, c := range map[string]struct {
		spoil func(*evidence)
		want  audit.Kind
	}{
		"nothing":               {func(*evidence) {}, ""},
		"a cent":                {func(e *evidence) { e.entry.NetCents++ }, audit.Adrift},
		"the other account":     {func(e *evidence) { e.entry.Merchant = "trust" }, audit.Adrift},
		"taken twice":           {func(e *evidence) { e.book.Taken++ }, audit.Doubled},
		"asked twice":           {func(e *evidence) { e.book.SubmitCalls++ }, audit.Doubled},
		"delivered twice":       {func(e *evidence) { e.Deliveries = map[audit.Fact]int{settled: 2} }, audit.Doubled},
		"another reply":         {func(e *evidence) { e.Replies = map[audit.Fact][]string{settled: {"a", "a", "b"}} }, audit.Doubled},
		"a void with no ending": {func(e *evidence) { e.Commands["p"] = []string{"void"} }, audit.Lost},
		"a lost notice":         {func(e *evidence) { e.book.Notices = []string{"C01"} }, audit.Lost},
		"a stale state":         {func(e *evidence) { e.entry.State = "submitted" }, audit.Lost},
		"a lost return code": {func(e *evidence) {
			e.book.Status, e.book.ReturnCode, e.entry.State = "returned", "R01", "returned"
		}, audit.Lost},
		"a false rejection": {func(e *evidence) { e.entry.Facts = append(e.entry.Facts, "rejected") }, audit.Untrue},
		"a false refund":    {func(e *evidence) { e.entry.Facts = append(e.entry.Facts, "refunded") }, audit.Untrue},
		"parked unplanned":  {func(e *evidence) { e.Parked = conflict }, audit.Parked},
		"not parked":        {func(e *evidence) { e.MustPark = conflict }, audit.Parked},
	} {
		t.Run(name, func(t *testing.T) {
			e := evidence{
				Evidence: audit.Evidence{Commands: map[string][]string{"p": {"debit"}}, Excuses: func(string) int { return 0 }},
				book:     audit.Book{Merchant: "operating", Status: "settled", NetCents: 100, Taken: 1, SubmitCalls: 1},
				entry:    audit.Entry{Merchant: "operating", State: "settled", NetCents: 100, Facts: []string{"submitted", "settled"}},
			}
			c.spoil(&e)
			e.Processor, e.Ledger = map[string]audit.Book{"p": e.book}, map[string]audit.Entry{"p": e.entry}
			report := audit.Check(e.Evidence)
			assert.Equal(t, c.want == "", report.Clean())
			assert.Len(t, report.Findings, report.Count(c.want), "%+v", report.Findings)
		})
	}
}
