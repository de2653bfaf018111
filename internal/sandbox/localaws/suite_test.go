package localaws_test

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/sandbox/localaws"
	"github.com/achrelay/achrelay/internal/testenv"
)

// One suite of AWS's documented behaviour runs against the stand-in and against independent
// imitations, which keeps the suite and the stand-in honest. None of it has run on AWS itself.

// gaps lists the behaviours that an implementation gets wrong, and how.
// A listed behaviour must fail, so the lists cannot go stale.
type gaps map[string]string

var (
	standInSQSGaps = gaps{}

	fauxqsGaps = gaps{
		"a body may hold any XML character":                             "refuses some allowed characters",
		"a dead letter's de-duplication id is its message id":           "keeps the original id",
		"a dead-letter queue must exist":                                "accepts any ARN",
		"a delete batch can fail in part":                               "accepts any receipt handle",
		"a receive takes as much of one group as it can":                "takes one message of each group",
		"a repeated receive attempt gets the same messages and handles": "ignores the attempt id",
		"de-duplication can cover one group":                            "has no DeduplicationScope",
		"high throughput needs de-duplication by group":                 "has no FifoThroughputLimit",
		"ids are at most 128 ASCII characters, with no space":           "accepts any id",
		"visibility ends 12 hours after the receive":                    "allows 12 hours from each change",
	}

	// These are kumo's. A store must not lean on them, and is tested on moto as well.
	standInDynamoDBGaps = gaps{
		"a batch get refuses a repeated key":                          "accepts it",
		"a failed condition can return the item":                      "ignores ALL_OLD",
		"a page stops at 1 MB":                                        "only Limit ends a page",
		"a reserved word is refused":                                  "accepts it",
		"an index omits an item without its sort key":                 "looks only at the partition key",
		"an index returns only what it projects":                      "returns whole items",
		"an item stops at 400 KB":                                     "has no limit",
		"an unused value is refused":                                  "accepts it",
		"large numbers compare exactly":                               "compares them as floats",
		"paging an index visits each item once, though sort keys tie": "orders ties anew for each page",
		"paging goes on after its last item is deleted":               "starts again from the top",
	}

	motoGaps = gaps{}
)

func TestSQS(t *testing.T) {
	t.Parallel()
	t.Run("stand-in", func(t *testing.T) {
		runSuite(t, sqsBehaviours, standInSQSGaps, func(t *check) *queue {
			var clock clock
			return newQueue(t, start(t, localaws.Options{Now: clock.now}).Config(), clock.jump)
		})
	})
	t.Run("fauxqs", func(t *testing.T) {
		cfg := localaws.Config(testenv.Need(t, testenv.FauxqsURL))
		runSuite(t, sqsBehaviours, fauxqsGaps, func(t *check) *queue { return newQueue(t, cfg, time.Sleep) })
	})
}

func TestDynamoDB(t *testing.T) {
	t.Parallel()
	on := func(t *testing.T, cfg aws.Config, known gaps) {
		runSuite(t, dynamoDBBehaviours, known, func(t *check) *table { return newTable(t, cfg) })
	}
	t.Run("stand-in", func(t *testing.T) { on(t, start(t, localaws.Options{}).Config(), standInDynamoDBGaps) })
	t.Run("stand-in by its URL", func(t *testing.T) {
		on(t, localaws.Config(start(t, localaws.Options{}).URL), standInDynamoDBGaps)
	})
	t.Run("moto", func(t *testing.T) { on(t, localaws.Config(testenv.Need(t, testenv.MotoURL)), motoGaps) })
}

func runSuite[F any](t *testing.T, behaviours map[string]func(*check, F), known gaps, fixture func(*check) F) {
	for name := range known {
		require.Contains(t, behaviours, name, "a gap names no behaviour")
	}
	for _, name := range slices.Sorted(maps.Keys(behaviours)) {
		t.Run(name, func(t *testing.T) {
			c := &check{TB: t}
			f := fixture(c)
			gap, isGap := known[name]
			if !isGap {
				behaviours[name](c, f)
				return
			}
			failures := c.capture(func() { behaviours[name](c, f) })
			require.NotEmpty(t, failures, "this is no longer a gap, so take it off the list: %s", gap)
			t.Logf("known gap: %s\n%s", gap, strings.Join(failures, "\n"))
		})
	}
}

// check is a test whose failures can be captured instead of reported.
type check struct {
	testing.TB
	capturing bool
	failures  []string
}

func (c *check) capture(f func()) []string {
	c.capturing = true
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
	c.capturing = false
	return c.failures
}

func (c *check) Errorf(format string, args ...any) {
	if c.capturing {
		c.failures = append(c.failures, fmt.Sprintf(format, args...))
	} else {
		c.TB.Errorf(format, args...)
	}
}

func (c *check) FailNow() {
	if c.capturing {
		runtime.Goexit()
	}
	c.TB.FailNow()
}

// ctx outlives a test's own context, so that clean-ups can use it.
var ctx = context.Background()

func start(t testing.TB, opts localaws.Options) *localaws.Server {
	t.Helper()
	server, err := localaws.Start(opts)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

// clock stands still until it is told to jump.
type clock struct{ elapsed atomic.Int64 }

func (c *clock) now() time.Time       { return time.Unix(1_800_000_000, c.elapsed.Load()) }
func (c *clock) jump(d time.Duration) { c.elapsed.Add(int64(d)) }
