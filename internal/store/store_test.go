package store_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/localaws"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/testenv"
	"github.com/achrelay/achrelay/monolithapi"
)

// table is a store on a table of its own.
type table struct {
	*store.Store
	name  string
	db    *dynamodb.Client
	clock *sandbox.Clock
	// loseReply makes the next write take effect and its reply get lost.
	loseReply atomic.Bool
}

// onBoth runs a test on the stand-in, and on moto, which also checks what the
// stand-in lets pass: reserved words, unused values and projections.
func onBoth(t *testing.T, test func(*testing.T, *table)) {
	t.Parallel()
	t.Run("stand-in", func(t *testing.T) {
		server, err := localaws.Start(localaws.Options{})
		require.NoError(t, err)
		defer server.Close()
		test(t, newTable(t, server.URL))
	})
	t.Run("moto", func(t *testing.T) { test(t, newTable(t, testenv.Need(t, testenv.MotoURL))) })
}

func newTable(t *testing.T, endpoint string) *table {
	tb := &table{name: "store-" + rand.Text(), clock: new(sandbox.Clock), db: dynamodb.NewFromConfig(localaws.Config(endpoint))}
	require.NoError(t, sandbox.CreateTable(t.Context(), tb.db, tb.name))
	h, err := host.New(host.World{
		Env: map[string]string{resources.TableSetting: tb.name}, AWS: localaws.Config(endpoint), Now: tb.clock.Now, Logs: io.Discard,
		Transport: faults.Tap(func(c faults.Call) (*http.Response, error) {
			if c.Action == "Scan" {
				t.Error("the store scanned")
			}
			if (c.Action == "PutItem" || c.Action == "UpdateItem") && tb.loseReply.Swap(false) {
				faults.Discard(c.Send(http.DefaultTransport))
				return nil, faults.ErrLost
			}
			return c.Send(http.DefaultTransport)
		}),
	})
	require.NoError(t, err)
	tb.Store = store.New(h)
	return tb
}

func (tb *table) event(payment string, t monolithapi.EventType) *store.Item {
	e := monolithapi.Event{PaymentID: payment, Type: t, Merchant: "700/701", ProcessorRef: "T:" + payment}
	it := tb.NewItem(resources.Events, "report", store.EventKey(e))
	it.Event = &e
	return it
}

func (tb *table) create(t *testing.T, it *store.Item) *store.Item {
	stored, err := tb.Create(t.Context(), it)
	require.NoError(t, err)
	require.Same(t, it, stored)
	return it
}

func (tb *table) due(t *testing.T) (all []store.Dated) {
	for shard := range store.DueShards {
		for due, err := range tb.Due(t.Context(), resources.Events, shard, tb.clock.Now()) {
			require.NoError(t, err)
			all = append(all, due)
		}
	}
	return all
}

func TestOfManyCreatesOneWins(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		var winners atomic.Int32
		var creates sync.WaitGroup
		for i := range 12 {
			creates.Go(func() {
				it := tb.event("p", monolithapi.Settled)
				it.Reply = fmt.Sprint(i)
				if stored, err := tb.Create(t.Context(), it); assert.NoError(t, err) && stored == it {
					winners.Add(1)
				}
			})
		}
		creates.Wait()
		assert.EqualValues(t, 1, winners.Load())
		stored, err := tb.Get(t.Context(), store.FactKey("p", monolithapi.Settled))
		require.NoError(t, err)
		assert.Equal(t, 11, stored.Copies)
	})
}

func TestASaveNeedsTheRevisionThatWasRead(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		mine := tb.create(t, tb.event("p", monolithapi.Settled))
		theirs, err := tb.Create(t.Context(), tb.event("p", monolithapi.Settled))
		require.NoError(t, err)
		mine.State = store.Done
		require.NoError(t, tb.Save(t.Context(), mine), "a duplicate fails no one's write")
		require.ErrorIs(t, tb.Save(t.Context(), theirs), store.ErrStale)
		require.ErrorIs(t, tb.Save(t.Context(), tb.event("p", monolithapi.Settled)), store.ErrStale, "nor may a new item replace it")
	})
}

func TestAWriteWhoseReplyIsLostIsStillItsOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		tb.loseReply.Store(true)
		it := tb.create(t, tb.event("p", monolithapi.Settled))
		tb.loseReply.Store(true)
		require.NoError(t, tb.Save(t.Context(), it))
		require.NoError(t, tb.Save(t.Context(), it))
	})
}

func TestAnItemIsInTheIndexOfItsState(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		it := tb.create(t, tb.event("p", monolithapi.Settled))
		parked := func(cause store.Cause) int {
			n, _, err := tb.CountParked(t.Context(), cause)
			require.NoError(t, err)
			return n
		}
		assert.Empty(t, tb.due(t))
		tb.clock.Jump(time.Hour)
		due := tb.due(t)
		require.Len(t, due, 1)
		assert.Equal(t, it.Key, due[0].Key)

		require.NoError(t, tb.MarkSwept(t.Context(), due[0]))
		assert.Empty(t, tb.due(t))

		it.Park(tb.clock.Now(), store.MonolithRefused, "no")
		require.NoError(t, tb.Save(t.Context(), it), "the sweeper fails no one's write")
		assert.Equal(t, []int{1, 1, 0}, []int{parked(""), parked(store.MonolithRefused), parked(store.MonolithFailed)})

		it.Reopen(tb.clock.Now())
		require.NoError(t, tb.Save(t.Context(), it))
		require.NoError(t, tb.MarkSwept(t.Context(), due[0]))
		assert.Len(t, tb.due(t), 1, "a late mark leaves a newer due time alone")
		assert.Zero(t, parked(""))
	})
}

func TestOnlyFinishedWorkOtherThanJournalsExpires(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		for i, c := range []struct {
			key     store.Key
			state   store.State
			expires bool
		}{
			{store.FactKey("a", monolithapi.Settled), store.Done, true},
			{store.FactKey("b", monolithapi.Settled), store.Pending, false},
			{store.FactKey("c", monolithapi.Settled), store.Parked, false},
			{store.CommandKey("d", monolithapi.Debit), store.Done, false},
			{store.CommandKey("d", monolithapi.Refund), store.Discarded, false},
		} {
			it := tb.create(t, tb.NewItem(resources.Events, "", c.key))
			it.State, it.Cause = c.state, store.Conflict
			require.NoError(t, tb.Save(t.Context(), it))
			out, err := tb.db.GetItem(t.Context(), &dynamodb.GetItemInput{TableName: &tb.name, Key: attributes("pk", "payment#"+c.key.Payment, "sk", c.key.Name)})
			require.NoError(t, err)
			expires, _ := out.Item[resources.TTLAttribute].(*types.AttributeValueMemberN)
			if assert.Equal(t, c.expires, expires != nil, i) && c.expires {
				assert.Greater(t, expires.Value, fmt.Sprint(time.Now().AddDate(2, 0, 0).Unix()))
			}
		}
	})
}

func TestReadsByPaymentReferenceAndMerchant(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		keys := []store.Key{tb.create(t, tb.event("old", monolithapi.Submitted)).Key}
		tb.clock.Jump(time.Hour)
		since := tb.clock.Now()
		for _, kind := range []monolithapi.EventType{monolithapi.Submitted, monolithapi.Settled, monolithapi.Returned} {
			keys = append(keys, tb.create(t, tb.event("new", kind)).Key)
		}

		story, err := tb.Story(t.Context(), "new")
		require.NoError(t, err)
		assert.Len(t, story, 3)
		payments, err := tb.PaymentsByRef(t.Context(), "T:new")
		require.NoError(t, err)
		assert.Equal(t, []string{"new"}, payments)
		var listed []string
		for e, err := range tb.MerchantEvents(t.Context(), "700/701", monolithapi.Submitted, since, since.Add(time.Hour)) {
			require.NoError(t, err)
			listed = append(listed, e.Payment)
		}
		assert.Equal(t, []string{"new"}, listed)

		for i := range 150 {
			keys = append(keys, keys[0], store.FactKey(fmt.Sprint("absent", i), monolithapi.Held))
		}
		items, err := tb.GetMany(t.Context(), keys...)
		require.NoError(t, err)
		assert.Len(t, items, 4)
	})
}

func TestMerchantsFallDueOldestFirstAndNoChangeIsLost(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		var changes sync.WaitGroup
		for range 8 {
			changes.Go(func() {
				_, err := tb.ChangeMerchant(t.Context(), "b", func(m *store.Merchant) bool { m.ReportFailures++; return true })
				assert.NoError(t, err)
			})
		}
		changes.Wait()
		_, err := tb.RequestReport(t.Context(), "a")
		require.NoError(t, err)
		_, err = tb.ChangeMerchant(t.Context(), "leased", func(m *store.Merchant) bool { m.LeasedUntil = m.Cursor.Add(time.Hour); return true })
		require.NoError(t, err)

		due, err := tb.DueMerchants(t.Context(), tb.clock.Now())
		require.NoError(t, err)
		assert.Equal(t, []string{"b", "a"}, due)
		all, err := tb.Merchants(t.Context())
		require.NoError(t, err)
		require.Len(t, all, 3)
		assert.Equal(t, 8, all[1].ReportFailures)
	})
}

func TestControlAndHeartbeats(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		_, err := tb.ChangeControl(t.Context(), func(c *store.Control) bool { c.Paused[resources.Events] = store.Entry{}; return true })
		require.NoError(t, err)
		control, err := tb.Control(t.Context())
		require.NoError(t, err)
		assert.True(t, control.IsPaused(resources.Events))
		assert.False(t, control.IsPaused(resources.Commands))

		require.NoError(t, tb.Beat(t.Context(), store.Heartbeat{Worker: "alive", Expires: time.Now().Add(time.Hour)}))
		require.NoError(t, tb.Beat(t.Context(), store.Heartbeat{Worker: "gone", Expires: time.Now()}))
		workers, err := tb.Workers(t.Context())
		require.NoError(t, err)
		require.Len(t, workers, 1)
		assert.Equal(t, "alive", workers[0].Worker)
	})
}

func attributes(pairs ...string) map[string]types.AttributeValue {
	item := map[string]types.AttributeValue{}
	for i := 0; i < len(pairs); i += 2 {
		item[pairs[i]] = &types.AttributeValueMemberS{Value: pairs[i+1]}
	}
	return item
}

// Rows that a release has written must open in every later one. This one is
// written out by hand, so that a renamed field fails here.
func TestFormat1OpensAndALaterOneIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, tb *table) {
		row := attributes("pk", "payment#p", "sk", "command#payment", "revision", "R",
			"due_pk", "commands#3", "due_sk", "2027-01-02T10:15:00.000000002Z", "doc", `{
			"queue":"commands","source":"monolith","created":"2027-01-02T10:00:00Z","state":"pending","retries":1,"saves":2,
			"command":{"action":"debit","payment_id":"p","merchant":"700/701","amount_cents":1250,"account":"a","sec_code":"WEB"},
			"journal":{"calls":1,"send_by":"2027-01-02T10:00:30Z","blocked":true,"outcome":[{"event_id":"","type":"submitted"}]},
			"strikes":{"in_doubt":{"count":1,"for":5,"last":"2027-01-02T10:00:30Z"}},
			"history":[{"at":"2027-01-02T10:00:00Z","what":"call 1 claimed"}]}`)
		row["sealed"] = &types.AttributeValueMemberN{Value: "1"}
		get := func(format string) (*store.Item, error) {
			row["format"] = &types.AttributeValueMemberN{Value: format}
			_, err := tb.db.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: aws.String(tb.name), Item: row})
			require.NoError(t, err)
			return tb.Get(t.Context(), store.CommandKey("p", monolithapi.Debit))
		}
		it, err := get("1")
		require.NoError(t, err)
		sendBy := time.Date(2027, 1, 2, 10, 0, 30, 0, time.UTC)
		assert.Equal(t, store.Journal{Calls: 1, SendBy: sendBy, Blocked: true, Outcome: []monolithapi.Event{{Type: monolithapi.Submitted}}}, it.Journal)
		assert.Equal(t, store.Strike{Count: 1, For: 5, Last: sendBy}, it.Strikes[store.InDoubt])
		assert.Equal(t, time.Date(2027, 1, 2, 10, 15, 0, 2, time.UTC), it.Due)
		assert.Equal(t, []any{store.Pending, resources.Commands, int64(1250), 2, 1}, []any{it.State, it.Queue, it.Command.AmountCents, it.Saves, len(it.History)})

		_, err = get("2")
		require.ErrorContains(t, err, "upgrade")
	})
}

func TestHistoryIsBoundedAndKeepsItsStartAndOperators(t *testing.T) {
	var it store.Item
	for i := range 500 {
		e := store.Entry{What: fmt.Sprint(i)}
		if i == 100 {
			e.By = "an operator"
		}
		it.Note(e)
	}
	require.Len(t, it.History, 24)
	assert.Equal(t, []string{"0", "100", "499"}, []string{it.History[0].What, it.History[4].What, it.History[23].What})
}
