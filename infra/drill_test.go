package infra_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/drill"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const patience = 2 * time.Minute

// TestTheStackFitsWhatTheCodeDoes watches one drill, and then the rare paths
// that a healthy one does not take.
func TestTheStackFitsWhatTheCodeDoes(t *testing.T) {
	tp := stage(t, "test")
	w := newWatcher(t, tp)
	_, err := drill.Run(t.Context(), drill.Options{
		Scenario: drill.Mixed, Seed: 5, Payments: 120, Wire: w.wire,
		Adjust: func(o *sandbox.Options) { o.Metrics = w },
		Rested: func(s *sandbox.Sandbox) {
			provoke(t, s, w)
			for deadline := time.Now().Add(patience); len(w.unused()) > 0 && time.Now().Before(deadline); {
				time.Sleep(100 * time.Millisecond)
			}
		},
	})
	require.NoError(t, err)

	t.Run("each call is allowed by its role", func(t *testing.T) { assert.Empty(t, w.refused) })
	t.Run("no role allows what is never done", func(t *testing.T) { assert.Empty(t, w.unused()) })
	t.Run("each alarm's metric is emitted", func(t *testing.T) {
		for _, alarm := range tp.all("CloudWatch::Alarm") {
			w.assertExists(t, tp, alarm.get("Namespace"), alarm.get("MetricName"), alarm.get("Dimensions", 0, "Name"), alarm.get("Dimensions", 0, "Value"))
		}
	})
	t.Run("each panel's metric is emitted", func(t *testing.T) {
		var body any
		require.NoError(t, json.Unmarshal([]byte(tp.render(tp.of(t, "dashboard", "CloudWatch::Dashboard").get("DashboardBody"))), &body))
		var lines []any
		for _, widget := range list(dig(body, "widgets")) {
			lines = append(lines, list(dig(widget, "properties", "metrics"))...)
		}
		require.NotEmpty(t, lines)
		for _, line := range lines {
			w.assertExists(t, tp, dig(line, 0), dig(line, 1), dig(line, 2), dig(line, 3))
		}
	})
}

func TestTheRolesAllowWhatTheCodeDoesOnStripe(t *testing.T) {
	w := newWatcher(t, stage(t, "stripe"))
	_, err := drill.Run(t.Context(), drill.Options{
		Scenario: drill.Mixed, ProcessorName: "stripe", Seed: 5, Payments: 120, Wire: w.wire,
		Rested: func(s *sandbox.Sandbox) {
			in, err := inbox.New(s.Host, s.Store)
			require.NoError(t, err)
			_, err = in.Accept(t.Context(), in.Hint("stripe", "pi_notours", nil, store.Hint{Merchant: "self", Ref: "pi_notours"}))
			require.NoError(t, err)
			require.NoError(t, s.Rest(t.Context()))
		},
	})
	require.NoError(t, err)
	assert.Empty(t, w.refused)
	assert.NotContains(t, strings.Join(w.unused(), " "), "index/ref")
}

func newWatcher(t *testing.T, tp *template) *watcher {
	w := &watcher{roles: map[string]map[permission]any{}, used: map[string]bool{}, refused: map[string]bool{}, emitted: map[string]bool{}}
	for _, part := range parts {
		w.roles[part] = map[permission]any{}
		for p, condition := range tp.role(t, part) { // needs names the test stage
			w.roles[part][permission(strings.Replace(string(p), "achrelay-stripe", "achrelay-test", 1))] = condition
		}
	}
	return w
}

// watcher judges each call to AWS by the caller's role, and reads metric lines.
type watcher struct {
	roles map[string]map[permission]any

	mu                     sync.Mutex
	used, refused, emitted map[string]bool
	// The next call about this payment by each party fails, after a long wait.
	unlucky string
	failed  []sandbox.Party
}

func (w *watcher) wire(p sandbox.Party, next http.RoundTripper) http.RoundTripper {
	role := w.roles[string(p)]
	return faults.Tap(func(c faults.Call) (*http.Response, error) {
		if role != nil && toAWS(c) {
			w.judge(p, c)
		}
		switch {
		case !w.isUnlucky(c):
		case p == sandbox.Webhook:
			return nil, errors.New("DynamoDB is down")
		case role != nil && !toAWS(c) && w.firstFailure(p):
			time.Sleep(3 * time.Second) // until the worker has extended the message's visibility
			return nil, errors.New("the connection was reset")
		}
		return c.Send(next)
	})
}

func (w *watcher) judge(p sandbox.Party, c faults.Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	need := needs(c)
	if condition, allowed := w.roles[string(p)][need]; allowed && readRequest(c).meets(condition) {
		w.used[string(p)+" "+string(need)] = true
	} else {
		w.refused[string(p)+" "+string(need)] = true
	}
}

func (w *watcher) isUnlucky(c faults.Call) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unlucky != "" && bytes.Contains(c.Body, []byte(w.unlucky))
}

func (w *watcher) firstFailure(p sandbox.Party) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	first := !slices.Contains(w.failed, p)
	w.failed = append(w.failed, p)
	return first
}

func (w *watcher) unused() (unused []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for part, role := range w.roles {
		for p := range role {
			service, _, _ := strings.Cut(string(p), ":")
			if !slices.Contains([]string{"logs", "ec2", "secretsmanager"}, service) && !w.used[part+" "+string(p)] {
				unused = append(unused, part+" "+string(p))
			}
		}
	}
	return unused
}

// Write takes one line of embedded metrics.
func (w *watcher) Write(line []byte) (int, error) {
	var root any
	err := json.Unmarshal(line, &root)
	w.mu.Lock()
	defer w.mu.Unlock()
	directive := dig(root, "_aws", "CloudWatchMetrics", 0)
	for _, m := range list(dig(directive, "Metrics")) {
		w.emitted[dig(directive, "Namespace").(string)+" "+dig(m, "Name").(string)+" "+dig(directive, "Dimensions", 0, 0).(string)] = true
	}
	return len(line), err
}

func (w *watcher) hasEmitted(m resources.Metric) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.emitted[resources.MetricNamespace+" "+m.Name+" "+resources.MetricDimension]
}

// assertExists takes AWS's own metrics on trust, if their resource is the stack's.
func (w *watcher) assertExists(t *testing.T, tp *template, namespace, name, dimension, subject any) {
	if !strings.HasPrefix(namespace.(string), "AWS/") {
		assert.Contains(t, w.emitted, namespace.(string)+" "+name.(string)+" "+dimension.(string))
		assert.Equal(t, tp.env(t, "sweeper")["ACHRELAY_STAGE"], subject)
		return
	}
	var names []any
	for _, r := range tp.Resources {
		names = append(names, r.get(dimension))
	}
	assert.Contains(t, names, subject)
}

func provoke(t *testing.T, s *sandbox.Sandbox, w *watcher) {
	ctx := t.Context()
	debit := func(id string) []byte {
		body, err := json.Marshal(monolithapi.Command{Action: monolithapi.Debit, PaymentID: id, Merchant: "700/701", AmountCents: 100, Account: "acct-ok"})
		require.NoError(t, err)
		return body
	}
	// A slow failure of the processor, of the monolith, and of the webhook's write.
	unlucky := uuid.NewString()
	w.mu.Lock()
	w.unlucky = unlucky
	w.mu.Unlock()
	require.NoError(t, s.SendCommand(ctx, unlucky, debit(unlucky)))
	status, _, err := s.SendWebhook(ctx, []byte(`{"type":"voided","payment_id":"`+unlucky+`"}`))
	require.NoError(t, err)
	require.Equal(t, http.StatusServiceUnavailable, status)

	// Webhooks that are unreadable, carry a reference, and are not signed.
	for _, body := range []string{`nonsense`, `{"type":"voided","payment_id":"p-1","processor_ref":"T:1"}`} {
		_, _, err = s.SendWebhook(ctx, []byte(body))
		require.NoError(t, err)
	}
	resp, err := http.Post(s.Env[sandbox.WebhookURL]+"/webhooks/standard", "application/json", nil)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())

	for _, name := range resources.Queues() {
		q, err := queue.New(s.Host, name)
		require.NoError(t, err)
		_, err = q.SQS.SendMessage(ctx, &sqs.SendMessageInput{
			QueueUrl: new(q.DeadLetterURL()), MessageBody: new(string(debit(uuid.NewString()))), MessageGroupId: new("dead"), MessageDeduplicationId: new(rand.Text()),
		})
		require.NoError(t, err)
	}
	leaveAGap(ctx, t, s)
	require.Eventually(t, func() bool { return w.hasEmitted(resources.ReportGaps) }, patience, 50*time.Millisecond)

	// A merchant whose credentials are refused.
	s.Processor.RefuseCredentials(990, true)
	_, err = s.Store.RequestReport(ctx, "990/991")
	require.NoError(t, err)
	require.Eventually(t, func() bool { return w.hasEmitted(resources.NewlyHeld) }, patience, 50*time.Millisecond)
}

// leaveAGap moves a cursor back beyond the processor's reports.
func leaveAGap(ctx context.Context, t *testing.T, s *sandbox.Sandbox) {
	merchants, err := s.Store.Merchants(ctx)
	require.NoError(t, err)
	_, err = s.Store.ChangeMerchant(ctx, merchants[0].ID, func(m *store.Merchant) bool {
		m.Cursor, m.ReportDue = m.Cursor.AddDate(0, -1, 0), s.Clock.Now()
		return true
	})
	require.NoError(t, err)
}
