package webhook_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/localaws"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/lambdas/webhook"
)

func TestEveryCopyGetsOneReplyAndTheMonolithOneCall(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(secrets))
	r.Run()
	handler, err := webhook.New(t.Context(), r.Host)
	require.NoError(t, err)
	one := standard(newSecret, settled, r.Clock.Now())
	var copies sync.WaitGroup
	for range 50 {
		copies.Go(func() {
			resp, _ := handler.Handle(t.Context(), one)
			assert.Equal(t, accepted, resp.Body)
		})
	}
	copies.Wait()
	e := r.AwaitEvent(payment, "settled")
	r.AwaitRest()

	e.Reason = "other detail"
	assert.Equal(t, accepted, r.Push(e), "under a new webhook-id")
	r.Clock.Jump(6 * time.Minute)
	assert.Equal(t, accepted, r.Push(e), "after SQS has forgotten it")
	r.AwaitRest()
	assert.Equal(t, 1, r.Endpoint.Tries(e.EventID))
	assert.Empty(t, r.Parked())
}

func TestAnotherAmountIsParkedAndStillGetsTheOriginalReply(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Run()
	e := rig.NewSettled()
	original := r.Push(e)
	e.AmountCents++
	assert.Equal(t, original, r.Push(e))
	assert.Equal(t, original, r.Push(e))
	conflict := r.AwaitParked(store.Conflict)
	assert.Contains(t, conflict.Detail, "$1,250.01")

	r.Retry(conflict.Key)
	r.AwaitRest()
	r.AwaitParked(store.Conflict)
	require.Len(t, r.Endpoint.Accepted(e.EventID), 1)
	assert.EqualValues(t, rig.Cents, r.Endpoint.Accepted(e.EventID)[0].AmountCents)
}

func TestAnEventThatIsStoredButNotQueuedStillArrives(t *testing.T) {
	t.Parallel()
	mishaps := map[string]rig.Meddler{
		"the send fails": func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
			if c.Action == "SendMessage" {
				return nil, faults.ErrLost
			}
			return send()
		},
		"the handler dies after the put": func(p sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
			if p != sandbox.Webhook {
				return send()
			}
			if c.Action == "PutItem" {
				faults.Discard(send())
			}
			return nil, faults.ErrLost
		},
	}
	for mishap, meddler := range mishaps {
		for _, rescuer := range []string{"the sender's retry", "the sweeper"} {
			t.Run(mishap+", and "+rescuer, func(t *testing.T) {
				t.Parallel()
				r := rig.New(t)
				r.Run(sandbox.Settlement)
				r.Meddle(meddler)
				e := rig.NewSettled()
				body, _ := json.Marshal(e)
				status, _, err := r.SendWebhook(t.Context(), body)
				require.NoError(t, err)
				require.Equal(t, http.StatusServiceUnavailable, status)
				require.NotNil(t, r.Item(store.EventKey(e)))
				require.Zero(t, r.Endpoint.Tries(e.EventID))

				r.Meddle(nil)
				if rescuer == "the sweeper" {
					r.Run(sandbox.Sweeper)
				} else {
					r.Push(e)
				}
				r.AwaitEvent(e.PaymentID, "settled")
			})
		}
	}
}

// offline is a handler whose AWS is a function.
func offline(t testing.TB, aws faults.Tap) *webhook.Handler {
	env := map[string]string{resources.TableSetting: "table", resources.Events.Setting(): "http://127.0.0.1:1/0/events.fifo"}
	maps.Copy(env, secrets)
	h, err := host.New(host.World{
		Env: env, AWS: localaws.Config("http://127.0.0.1:1"), Transport: aws, Now: time.Now, Logs: io.Discard, MetricLines: io.Discard,
	})
	require.NoError(t, err)
	handler, err := webhook.New(t.Context(), h)
	require.NoError(t, err)
	return handler
}

func TestTheReplyLeavesWithinThreeSecondsWhateverAWSDoes(t *testing.T) {
	for _, link := range []faults.Link{faults.DynamoDB, faults.SQS} {
		for trouble, answer := range map[string]faults.Tap{
			"hangs": faults.Call.Hang,
			"throttles": func(c faults.Call) (*http.Response, error) {
				return c.Answer(http.StatusBadRequest, `{"__type":"ThrottlingException"}`), nil
			},
		} {
			t.Run(string(link)+" "+trouble, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					handler := offline(t, func(c faults.Call) (*http.Response, error) {
						if c.Link == link {
							return answer(c)
						}
						time.Sleep(time.Second) // the other is merely slow
						return c.Answer(http.StatusOK, `{}`), nil
					})
					start := time.Now()
					resp, err := handler.Handle(t.Context(), standard(newSecret, settled, start))
					require.NoError(t, err)
					assert.Equal(t, http.StatusServiceUnavailable, resp.StatusCode)
					assert.Less(t, time.Since(start), 3*time.Second)
				})
			})
		}
	}
}
