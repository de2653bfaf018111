package deposits_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/deposits"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/internal/store"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	day              = 24 * time.Hour
	operating, trust = "700/701", "700/702"
)

// playMonth has a firm take payments and retainers, and give some of each back.
func playMonth(t *testing.T, r *rig.Rig) {
	ctx := t.Context()
	firm, err := r.Monolith.AddFirm(ctx, monolith.Firm{Name: "Firm A", OperatingMerchant: operating, TrustMerchant: trust})
	require.NoError(t, err)
	client, err := r.Monolith.AddClient(ctx, monolith.Client{FirmID: firm, Name: "Client 7"})
	require.NoError(t, err)
	pay := func(account string, cents int64, retainer bool) string {
		checkout := monolith.Checkout{ClientID: client, AmountCents: cents, Account: account, Trust: retainer}
		if !retainer {
			invoice, err := r.Monolith.AddInvoice(ctx, client, cents)
			require.NoError(t, err)
			checkout.InvoiceIDs = []string{invoice}
		}
		id, err := r.Monolith.Checkout(ctx, checkout)
		require.NoError(t, err)
		return id
	}
	var toRefund []string
	for step := range int64(15) {
		if step < 11 { // the last days are for what is under way
			for i, account := range []string{"acct-ok", "acct-R01", "acct-R10-late", "acct-R01-recovered", "acct-R01-twice", "acct-declined"} {
				pay(account, 10_001+step*997+int64(i)*13, false)
			}
			pay("acct-ok", 300_007+step, true)
			toRefund = append(toRefund, pay("acct-ok", 50_000, false)) // only their times tell these apart
		}
		if step >= 2 && step < 11 {
			require.NoError(t, r.Monolith.Refund(ctx, toRefund[step-2]))
			_, err := r.Monolith.PayBackRetainer(ctx, client, 70_003+step, "acct-ok", "")
			require.NoError(t, err)
		}
		r.AwaitRest()
		r.Clock.Jump(2 * day)
	}
	r.AwaitRest()
}

func TestAMonthOfDepositsMatchesTheLedger(t *testing.T) {
	t.Parallel()
	for _, keeps := range []bool{false, true} {
		t.Run(fmt.Sprint("a refund keeps its payment's number: ", keeps), func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, func(o *sandbox.Options) {
				delete(o.Env, sandbox.MonolithURL)
				o.Day, o.Switches.RefundKeepsNumber = day, keeps
			})
			r.Run()
			began := r.Clock.Now()
			playMonth(t, r)
			_, err := r.Store.ChangeMerchant(t.Context(), trust, func(m *store.Merchant) bool { m.Trust = true; return true })
			require.NoError(t, err)
			reader, err := deposits.Open(t.Context(), r.Host)
			require.NoError(t, err)
			read := func(merchant string) *deposits.Statement {
				s, err := reader.Read(t.Context(), merchant, began.Add(-day), r.Clock.Now())
				require.NoError(t, err)
				return s
			}

			payments, err := r.Monolith.Payments(t.Context())
			require.NoError(t, err)
			kinds := map[processor.LineKind]int{}
			for _, merchant := range []string{operating, trust} {
				s, net := read(merchant), map[string]int64{}
				assert.Empty(t, flags(s))
				for _, d := range s.Deposits {
					var sum int64
					for _, l := range d.Lines {
						sum, net[l.PaymentID] = sum+l.AmountCents, net[l.PaymentID]+l.AmountCents
						kinds[l.Kind]++
					}
					assert.Equal(t, d.AmountCents, sum)
				}
				var ledger int64
				for _, p := range payments {
					if p.Merchant == merchant {
						assert.Equal(t, p.NetCents, net[p.ID], "%s, which is %s", p.ID, p.State)
						ledger += p.NetCents
					}
				}
				assert.Equal(t, ledger, s.TotalCents)
			}
			assert.Equal(t, map[processor.LineKind]int{processor.PaymentLine: 66, processor.ReturnLine: 22, processor.RefundLine: 18}, kinds)

			var planted []string
			for oddity, code := range map[profitstars.Oddity]string{
				profitstars.LinesDoNotSum: deposits.DoesNotSum, profitstars.BatchSuspended: deposits.BadStatus, profitstars.BatchReturned: deposits.BadStatus,
				profitstars.ForeignLine: deposits.UnknownLine, profitstars.Fee: deposits.FeeFromTrust,
			} {
				batch := r.Processor.Plant(700, 702, began.Add(time.Duration(4+3*oddity)*day), oddity)
				planted = append(planted, strconv.FormatInt(batch, 10)+" "+code)
			}
			r.Processor.Plant(700, 701, began.Add(4*day), profitstars.Fee)
			assert.ElementsMatch(t, planted, flags(read(trust)))
			assert.Equal(t, len(planted), read(trust).Flagged)
			assert.Empty(t, flags(read(operating)), "a fee belongs in the operating account")
			assert.LessOrEqual(t, r.Processor.Stats().PeakReports, 5)
		})
	}
}

func flags(s *deposits.Statement) (found []string) {
	for _, d := range s.Deposits {
		all := d.Flags
		for _, l := range d.Lines {
			all = append(all, l.Flags...)
		}
		for _, f := range all {
			found = append(found, d.ID+" "+f.Code)
		}
	}
	return found
}

func TestLinesAreMatchedInBatchesAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	processes := r.Run()
	var ids []string
	for range 60 {
		ids = append(ids, r.Debit("acct-ok"))
	}
	r.AwaitRest()
	for _, p := range processes {
		p.Stop()
	}
	for id, edit := range map[string]func(*store.Item){
		ids[0]: func(it *store.Item) { it.Event.AmountCents++ },
		ids[1]: func(it *store.Item) { it.Event.Merchant = trust },
	} {
		_, err := r.Store.Change(t.Context(), store.FactKey(id, "submitted"), func(it *store.Item) bool { edit(it); return true })
		require.NoError(t, err)
	}
	reader, err := deposits.Open(t.Context(), r.Host)
	require.NoError(t, err)
	before := r.AWS.Calls()
	s, err := reader.Read(t.Context(), operating, r.Clock.Now().Add(-2*day), r.Clock.Now().Add(day))
	require.NoError(t, err)
	before["GetItem"] += 2
	before["BatchGetItem"] += 2
	assert.Equal(t, before, r.AWS.Calls())
	assert.Equal(t, 2, s.Flagged)
	assert.Contains(t, fmt.Sprint(flags(s)), deposits.AmountDiffers)
	assert.Contains(t, fmt.Sprint(flags(s)), deposits.UnknownLine)
}

func TestAFormulaStaysText(t *testing.T) {
	t.Parallel()
	for words, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1+2": "'-1+2", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "fee;=1+1": "fee;'=1+1", `a, "b" - c`: `a, "b" - c`,
	} {
		s := deposits.Statement{Deposits: []deposits.Deposit{{
			Batch: processor.Batch{ID: "1", Date: "2027-01-04", Status: words, Description: words, AmountCents: -123_405},
			Lines: []deposits.Line{{Line: processor.Line{Kind: processor.FeeLine, AmountCents: -5, Ref: words, Reason: words}}},
		}}}
		var out bytes.Buffer
		require.NoError(t, s.WriteCSV(&out))
		rows, err := csv.NewReader(&out).ReadAll()
		require.NoError(t, err)
		assert.Equal(t, "2027-01-04|1|W|batch|-1234.05|||||W|", strings.ReplaceAll(strings.Join(rows[1], "|"), "|"+want+"|", "|W|"))
		assert.Equal(t, []string{"2027-01-04", "1", want, "fee", "", "-0.05", "", "false", want, want, ""}, rows[2])
	}
}
