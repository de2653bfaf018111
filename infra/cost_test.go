package infra_test

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/drill"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/lambdas/reconciler"
	"github.com/achrelay/achrelay/lambdas/sweeper"
)

// BenchmarkCostOfAPayment counts what docs/deploy.md prices. It leaves out
// polls and heartbeats, which a drill's short timers multiply.
func BenchmarkCostOfAPayment(b *testing.B) {
	const payments, overlap = 300, 8 * time.Second
	m := &meter{perPayment: true, units: map[string]float64{}}
	for b.Loop() {
		_, err := drill.Run(b.Context(), drill.Options{
			Scenario: drill.Everyday, Seed: 1, Payments: payments, Rate: 20, Wire: m.wire, Log: m,
			Adjust: func(o *sandbox.Options) { // each fact is in nine reports, as on AWS
				o.Metrics, o.Env["ACHRELAY_REPORT_LAG"], o.Env["ACHRELAY_REPORT_INTERVAL"] = m, overlap.String(), (overlap / 8).String()
			},
			Rested: func(*sandbox.Sandbox) { time.Sleep(overlap) },
		})
		require.NoError(b, err)
	}
	m.report(b, "payment", float64(payments*b.N))
}

// BenchmarkCostOfAnIdleMinute runs one of each part on the timers of AWS.
func BenchmarkCostOfAnIdleMinute(b *testing.B) {
	ctx, m := b.Context(), &meter{units: map[string]float64{}}
	s, err := sandbox.Start(ctx, sandbox.Options{Env: map[string]string{"ACHRELAY_BACKOFF": "30s"}, Wire: m.wire, Log: m, Metrics: m})
	require.NoError(b, err)
	defer s.Close()
	for _, q := range resources.Queues() {
		_, err := sqs.NewFromConfig(s.Host.AWS).SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{
			QueueUrl: new(s.Env[q.Setting()]), Attributes: map[string]string{"VisibilityTimeout": strconv.Itoa(int(resources.VisibilityTimeout.Seconds()))},
		})
		require.NoError(b, err)
	}
	world := s.Host.World
	world.Transport = s.Transport(sandbox.Sweeper)
	h, err := host.New(world)
	require.NoError(b, err)
	sweep, err := sweeper.New(ctx, h)
	require.NoError(b, err)
	reconcile, err := reconciler.New(ctx, h)
	require.NoError(b, err)
	_, err = s.Launch(ctx, sandbox.Submission, sandbox.Settlement)
	require.NoError(b, err)

	time.Sleep(3 * time.Second) // past start-up
	m.mu.Lock()
	clear(m.units)
	m.mu.Unlock()
	for b.Loop() {
		require.NoError(b, sweep.Run(ctx))
		require.NoError(b, reconcile.Run(ctx))
		time.Sleep(time.Minute)
	}
	m.report(b, "minute", float64(b.N))
}

// meter turns calls into the units that AWS bills.
type meter struct {
	perPayment bool

	mu    sync.Mutex
	units map[string]float64
}

func (m *meter) add(unit string, n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.units[unit] += float64(n)
}

func (m *meter) report(b *testing.B, per string, n float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for unit, total := range m.units {
		b.ReportMetric(total/n, unit+"/"+per)
	}
}

func (m *meter) Write(line []byte) (int, error) {
	m.add("log-bytes", len(line))
	return len(line), nil
}

func (m *meter) wire(_ sandbox.Party, next http.RoundTripper) http.RoundTripper {
	return faults.Tap(func(c faults.Call) (*http.Response, error) {
		r := readRequest(c)
		switch {
		case c.Link == faults.Webhooks:
			m.add("invokes", 1)
		case m.perPayment && c.Action == "DeleteMessageBatch": // as if no receive or delete were shared
			m.add("sqs-requests", 2*len(r.Entries))
		case !toAWS(c), m.perPayment && c.Subject == "" && !strings.Contains(string(c.Body), `"merchant#`):
		case c.Link == faults.SQS:
			m.add("sqs-requests", 1)
			if strings.HasPrefix(c.Action, "SendMessage") {
				m.add("sends", 1)
			}
		case c.Action == "PutItem" || c.Action == "UpdateItem":
			m.add("write-units", writeUnits(c))
		default: // a unit for each row or query, since none here is over 4 KB
			rows := 0
			for _, table := range r.RequestItems {
				rows += len(table.Keys)
			}
			m.add("read-units", max(1, rows))
		}
		return c.Send(next)
	})
}

// writeUnits errs high: a unit for each KB of the request's values, and one for
// each index that it sets a key of, or for leaving the due index.
func writeUnits(c faults.Call) int {
	var values struct{ Item, ExpressionAttributeValues map[string]map[string]string }
	_ = json.Unmarshal(c.Body, &values)
	size := 0
	for _, row := range []map[string]map[string]string{values.Item, values.ExpressionAttributeValues} {
		for name, value := range row {
			size += len(name) + len(value["S"]) + len(value["N"])
		}
	}
	units := 1 + size/1024
	for _, index := range resources.Indexes() {
		if strings.Contains(string(c.Body), strconv.Quote(index.SortKey)) || index == resources.DueIndex && strings.Contains(string(c.Body), index.SortKey) {
			units++
		}
	}
	return units
}
