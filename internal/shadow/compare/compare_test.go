package compare_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/shadow/compare"
	"github.com/achrelay/achrelay/internal/store"
)

const day = 24 * time.Hour

var start = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func id(n int) string { return fmt.Sprintf("0b9e6a52-3c1d-4f7e-9a55-%012x", n) }

// month is an export and a record that differ in every way that they rightly
// may, and in five ways that they may not.
func month(payments int) (export []byte, record []store.Act, planted map[string][]string) {
	random := rand.New(rand.NewPCG(1, 1))
	end := start.Add(30 * day)
	planted = map[string][]string{}
	var rows []string
	for n := range payments {
		began := start.Add(-4*day + time.Duration(n)*(34*day/time.Duration(payments)))
		plant := func(name string, nth int) bool {
			if n%1000 != nth || began.Before(start.Add(2*day)) || began.After(end.Add(-8*day)) {
				return false
			}
			planted[name] = append(planted[name], id(n))
			return true
		}
		kinds := []string{"debit", "submitted", "settled"}
		switch n % 20 {
		case 0:
			kinds = append(kinds, "returned")
		case 1:
			kinds = append(kinds, "refund", "refunded")
		case 2:
			kinds = []string{"debit", "void", "voided"}
		}
		for step, kind := range kinds {
			old := store.Act{Payment: id(n), Kind: kind, AmountCents: int64(100 + n), Merchant: "700/701"}
			if kind == "returned" {
				old.Code = "R01"
			}
			shadow, copies := old, 1+random.IntN(10)/9
			lagged := func() time.Time {
				return began.Add(time.Duration(step)*day + time.Duration(random.Int64N(int64(20*time.Hour))))
			}
			old.At, shadow.At = lagged(), lagged()
			shadow.Receipt = (kind == "void" || kind == "refund") && old.At.Before(shadow.At)
			switch {
			case kind == "submitted":
				copies = random.IntN(2)
			case kind == "settled" && plant("missing settled ", 3):
				shadow.At = time.Time{}
			case kind == "debit" && plant("extra debit ", 4):
				copies = 0
			case kind == "debit" && plant("different debit amount", 5):
				shadow.AmountCents++
			case kind == "debit" && plant("different debit merchant", 6):
				shadow.Merchant = "700/702"
			case kind == "returned" && plant("different returned code", 20):
				shadow.Code = "R10"
			}
			if shadow.At.After(start) && shadow.At.Before(end) {
				record = append(record, shadow)
			}
			if old.At.After(start) && old.At.Before(end) {
				row := fmt.Sprintf("%s;%s;%s;%d,%02d;%s;%s;T:%d\r\n", strings.ToUpper(old.Payment), old.Kind,
					old.At.Format("1/2/2006 3:04:05 PM"), old.AmountCents/100, old.AmountCents%100, old.Merchant, old.Code, n)
				rows = append(rows, slices.Repeat([]string{row}, copies)...)
			}
		}
	}
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return []byte("January\r\nUUID;Type;Date;Amount ($);Merchant;Return code;Reference\r\n" + strings.Join(rows, "")), record, planted
}

func judge(t testing.TB, export []byte, record []store.Act) *compare.Report {
	old, err := compare.ReadExport(bytes.NewReader(export), compare.Format{Unit: "dollars"})
	require.NoError(t, err)
	return compare.Compare(old, record, compare.Options{Now: start.Add(30 * day), Grace: day, Examples: 1000})
}

func requirePlanted(t testing.TB, planted map[string][]string, r *compare.Report) {
	found := map[string][]string{}
	for _, d := range r.Differences {
		for _, e := range d.Examples {
			name := fmt.Sprintf("%s %s %s", d.Class, d.Kind, d.Field)
			found[name] = append(found[name], e.Payment)
		}
	}
	require.Len(t, planted, 5)
	require.Equal(t, planted, found)
	require.Equal(t, compare.Differs, r.Verdict)
}

func TestFindsWhatWasPlantedAndNothingElse(t *testing.T) {
	export, record, planted := month(20_000)
	requirePlanted(t, planted, judge(t, export, record))
}

// It times reading the export and comparing, but not reading the record.
func BenchmarkReportOn100000Payments(b *testing.B) {
	export, record, planted := month(100_000)
	for b.Loop() {
		requirePlanted(b, planted, judge(b, export, record))
	}
}

// It times the stand-in more than the reading, and shows that all of it comes back.
func BenchmarkReadTheRecordOf100000Payments(b *testing.B) {
	export, record, planted := month(100_000)
	r := rig.New(b)
	r.Clock.Jump(time.Until(start.Add(30 * day)))
	var writes errgroup.Group
	writes.SetLimit(16)
	for _, a := range record {
		writes.Go(func() error { return r.Store.Record(b.Context(), a) })
	}
	require.NoError(b, writes.Wait())
	var read []store.Act
	for b.Loop() {
		var err error
		read, err = r.Store.Recorded(b.Context(), start, start.Add(30*day))
		require.NoError(b, err)
	}
	require.Equal(b, len(record), len(read))
	requirePlanted(b, planted, judge(b, export, read))
}

// story reads acts such as "debit returned:2 void?", where ? marks a receipt.
func story(words string) (acts []store.Act) {
	for i, word := range strings.Fields(words) {
		kind, second := strings.CutSuffix(word, ":2")
		kind, receipt := strings.CutSuffix(kind, "?")
		a := store.Act{At: start.Add(time.Duration(i) * time.Hour), Payment: id(1), Kind: kind, Receipt: receipt}
		if second {
			a.Sequence = 2
		}
		acts = append(acts, a)
	}
	return acts
}

func TestOnlyWhatRightlyDiffersIsSetAside(t *testing.T) {
	for _, c := range []struct{ old, shadow, want string }{
		{"debit debit settled", "debit submitted settled", ""},
		{"debit held settled", "debit submitted settled", ""},
		{"debit void voided", "debit void? voided", ""},
		{"voided", "debit void voided", ""},
		{"voided", "debit void?", ""},
		{"debit void voided", "debit void?", "missing voided"},
		{"debit rejected", "debit voided", ""},
		{"debit submitted", "debit", "missing submitted"},
		{"debit void voided", "debit voided", "missing void"},
		{"debit settled", "debit settled refund", "extra refund"},
		{"debit settled", "rejected settled", "extra rejected, missing debit"},
		{"debit settled", "debit settled returned", "extra returned"},
		{"debit returned recovered", "debit returned recovered returned:2", "extra returned"},
	} {
		var got []string
		o := compare.Options{From: start.Add(-2 * day), To: start.Add(2 * day), Now: start.Add(2 * day), Grace: day}
		for _, d := range compare.Compare(story(c.old), story(c.shadow), o).Differences {
			got = append(got, string(d.Class)+" "+d.Kind)
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), "%+v", c)
	}
}

func TestAWeekWithNoReturnProvesNothingAboutReturns(t *testing.T) {
	r := compare.Compare(story("debit settled"), story("debit settled"), compare.Options{Need: map[string]int{"debit": 1, "returned": 2}})
	assert.Equal(t, compare.TooLittle, r.Verdict)
	assert.Equal(t, map[string]int{"returned": 2}, r.Lacking)
	assert.Contains(t, r.Unproved, "returned")
}

func TestASpanThatExcusesEverythingProvesNothing(t *testing.T) {
	r := compare.Compare(story("debit settled"), story("debit"), compare.Options{Now: start.Add(time.Hour), Grace: day})
	assert.Empty(t, r.Differences)
	assert.Equal(t, compare.TooLittle, r.Verdict)
}

func TestARetryWithAnotherValueDiffers(t *testing.T) {
	old, shadow := story("debit debit"), story("debit")
	old[0].Account, old[1].Account, shadow[0].Account = "acct-1", "123456789", "acct-1"
	r := compare.Compare(old, shadow, compare.Options{Examples: 1})
	require.Len(t, r.Differences, 1)
	assert.Equal(t, []compare.Example{{Payment: id(1), Old: "*****6789", Shadow: "acct-1"}}, r.Differences[0].Examples)
}
