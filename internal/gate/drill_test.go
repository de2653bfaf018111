package gate_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/roster"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/drill"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const (
	firms    = 150
	payments = 450
	// The first has a wrong key in a secret of its own, and the vendor has never
	// heard of the second. Each has a healthy neighbour in its entity.
	wrongKey, mistyped = "700/701", "710/711"
)

// alarms gathers what the relay tells of new holds.
type alarms struct {
	mu     sync.Mutex
	metric float64
	named  []string
}

func (a *alarms) Write(line []byte) (int, error) {
	var told struct {
		Msg, Merchant string
		NewlyHeld     []float64
	}
	if bytes.Contains(line, []byte("NewlyHeld")) || bytes.Contains(line, []byte("holding a merchant")) {
		if err := json.Unmarshal(line, &told); err != nil {
			return 0, err
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, n := range told.NewlyHeld {
			a.metric += n
		}
		if told.Merchant != "" {
			a.named = append(a.named, told.Merchant)
		}
	}
	return len(line), nil
}

func TestTwoBrokenMerchantsAmongThreeHundred(t *testing.T) {
	var (
		told   alarms
		mended = make(chan error, 1)
		secret = "achrelay/local/merchants/" + rand.Text()
		right  = `{"store_id":"7","store_key":"right"}`
	)
	result, err := drill.Run(t.Context(), drill.Options{
		Scenario: drill.Everyday, Seed: 1, Payments: payments, Firms: firms, Log: &told, Patience: 5 * time.Minute,
		Adjust: func(o *sandbox.Options) {
			o.Metrics = &told
			maps.Copy(o.Env, map[string]string{"ACHRELAY_LOG_LEVEL": "warn", "ACHRELAY_REPORT_INTERVAL": "15m"})
		},
		Started: func(s *sandbox.Sandbox) {
			secrets := secretsmanager.NewFromConfig(s.Host.AWS)
			for name, value := range map[string]string{secret: `{"store_id":"7","store_key":"wrong"}`, secret + "-trust": right} {
				_, err := secrets.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: &name, SecretString: &value})
				require.NoError(t, err)
			}
			s.Processor.SetStoreKey(700, "right")
			s.Processor.SetUnknown(710, 711, true)
			var entries []roster.Entry
			for i := range 2 * firms {
				entries = append(entries, roster.Entry{ID: fmt.Sprintf("%d/%d", 700+i/2*10, 701+i/2*10+i%2)})
			}
			entries[0].Secret, entries[1].Secret = secret, secret+"-trust"
			o, err := ops.New(s.Host, "on-call")
			require.NoError(t, err)
			_, err = o.Enrol(t.Context(), entries, nil)
			require.NoError(t, err)

			s.Go(func(ctx context.Context) {
				err := othersFinish(ctx, s)
				_, putErr := secrets.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &secret, SecretString: &right})
				s.Processor.SetUnknown(710, 711, false)
				mended <- errors.Join(err, putErr)
			})
		},
	})
	require.NoError(t, err)
	require.NoError(t, <-mended)
	assert.Empty(t, result.Findings, "the two merchants' work flowed once they were mended")
	assert.Equal(t, payments, result.Payments)
	assert.ElementsMatch(t, []string{wrongKey, mistyped}, told.named)
	assert.Equal(t, 2.0, told.metric)
}

// othersFinish waits, with the two still broken, until every other merchant has
// had its report and an outcome for each payment, with no debit put off.
func othersFinish(ctx context.Context, s *sandbox.Sandbox) error {
	broken := func(merchant string) bool { return merchant == wrongKey || merchant == mistyped }
	for host.Sleep(ctx, time.Second) {
		all, err := s.Monolith.Payments(ctx)
		if err != nil {
			return err
		}
		if len(all) < payments || slices.ContainsFunc(all, func(p monolith.Payment) bool {
			return !broken(p.Merchant) && (p.State == monolith.Pending || p.State == monolith.Submitted)
		}) {
			continue
		}
		merchants, err := s.Store.Merchants(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(merchants, func(m *store.Merchant) bool {
			return m.Returns.At.IsZero() || broken(m.ID) && m.Hold.Tries < 3
		}) {
			continue
		}
		waited := map[string]bool{}
		for _, p := range all {
			it, err := s.Store.Get(ctx, store.CommandKey(p.ID, monolithapi.Debit))
			if err != nil {
				return err
			}
			if it != nil && slices.ContainsFunc(it.History, func(e store.Entry) bool { return e.What == "put off" }) {
				waited[p.Merchant] = true
			}
		}
		if !maps.Equal(waited, map[string]bool{wrongKey: true, mistyped: true}) {
			return fmt.Errorf("the merchants whose debits waited are %v", waited)
		}
		return nil
	}
	return ctx.Err()
}
