package doctor_test

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/doctor"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestMain(m *testing.M) { rig.Main(m) }

func running(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	r.Run()
	r.Await("both workers' heartbeats", func() bool {
		beats, _ := r.Store.Workers(t.Context())
		return len(beats) == 2
	})
	return r
}

// hostWith is an operator whose settings differ from the sandbox's.
func hostWith(t *testing.T, r *rig.Rig, settings map[string]string) *host.Host {
	world := r.Host.World
	world.Env = maps.Clone(r.Env)
	maps.Copy(world.Env, settings)
	h, err := host.New(world)
	require.NoError(t, err)
	return h
}

func visit(t *testing.T, h *host.Host, opts doctor.Options) (release.Proof, map[string]release.Result) {
	opts.Wait = rig.Patience
	report, err := doctor.Run(t.Context(), h, opts)
	require.NoError(t, err)
	byName := map[string]release.Result{}
	for _, result := range report.Results {
		byName[result.Check] = result
	}
	return report, byName
}

func assertFault(t *testing.T, result release.Result, detail string) {
	t.Helper()
	assert.False(t, result.Passed, result.Check)
	assert.Contains(t, result.Detail, detail)
	assert.NotEmpty(t, result.Mend)
}

func TestAProofLeavesNothingBehindAtAMonolithThatDoesNotKnowItsPayments(t *testing.T) {
	r := running(t)
	r.Endpoint.Follow(func(w http.ResponseWriter, e monolithapi.Event) bool {
		return e.Type != monolithapi.Ping && rig.Reply(w, http.StatusConflict, monolithapi.Reply{EventID: e.EventID, Error: "no such payment"})
	})
	report, results := visit(t, hostWith(t, r, nil), doctor.Options{Prove: true})
	require.True(t, report.Passed(), report.Results)
	for _, step := range []string{"debit", "duplicate debit", "void", "forged standard webhook", "repeated profitstars webhook", "settlement"} {
		assert.Contains(t, results, step)
	}
	assert.Equal(t, 2, r.Processor.Stats().Calls["SaleFromBankAccount"], "one to void and one to settle")
	r.AwaitRest()
	assert.Empty(t, r.Parked())

	text, err := json.Marshal(report)
	require.NoError(t, err)
	for name, value := range r.Env {
		if strings.HasPrefix(name, "ACHRELAY_") && (strings.HasSuffix(name, "_SECRET") || strings.HasSuffix(name, "_KEY")) {
			assert.NotContains(t, string(text), value, name)
		}
	}
}

func TestAProofFails(t *testing.T) {
	t.Run("if the debit is declined", func(t *testing.T) {
		report, results := visit(t, hostWith(t, running(t), nil), doctor.Options{Prove: true, Merchant: rig.Merchant, Account: "acct-declined"})
		assert.False(t, report.Passed())
		assertFault(t, results["debit"], "rejected")
	})
	t.Run("if a forged webhook is taken", func(t *testing.T) {
		r := running(t)
		url, err := r.Serve(t.Context(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		require.NoError(t, err)
		_, results := visit(t, hostWith(t, r, map[string]string{sandbox.WebhookURL: url}), doctor.Options{Prove: true})
		assertFault(t, results["forged standard webhook"], "answered 200")
	})
}

func TestAProofSendsNothingWhereItShouldNot(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for why, settings := range map[string]map[string]string{
		"a live stage refuses": {release.LiveSetting: "true"},
		"test --merchant":      {"ACHRELAY_STAGE": "test"},
	} {
		_, err := doctor.Run(t.Context(), hostWith(t, r, settings), doctor.Options{Prove: true, Wait: rig.Patience})
		assert.ErrorContains(t, err, why)
	}
	_, results := visit(t, hostWith(t, r, nil), doctor.Options{Prove: true})
	assertFault(t, results["submission worker"], "no worker")
	assert.Zero(t, r.AWS.Calls()["SendMessage"])
}

func TestEachFaultIsNamed(t *testing.T) {
	r, ctx := running(t), context.Background()
	_, err := sqs.NewFromConfig(r.Host.AWS).SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{
		QueueUrl: new(r.Env[resources.Events.Setting()]), Attributes: map[string]string{"MessageRetentionPeriod": "600"},
	})
	require.NoError(t, err)
	_, err = dynamodb.NewFromConfig(r.Host.AWS).UpdateTimeToLive(ctx, &dynamodb.UpdateTimeToLiveInput{
		TableName: &r.Host.Table, TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: new(resources.TTLAttribute), Enabled: new(false)},
	})
	require.NoError(t, err)
	_, err = r.Store.ChangeControl(ctx, func(c *store.Control) bool {
		c.Paused[resources.Commands] = store.Entry{By: "Operator 1"}
		return true
	})
	require.NoError(t, err)
	r.Endpoint.Follow(func(w http.ResponseWriter, _ monolithapi.Event) bool {
		return rig.Reply(w, http.StatusOK, monolithapi.Reply{})
	})

	_, results := visit(t, hostWith(t, r, map[string]string{
		sandbox.StandardSecret: "whsec_!", "ACHRELAY_PROFITSTARS_STORE_KEY": "",
		resources.Commands.Setting(): strings.Replace(r.Env[resources.Commands.Setting()], "commands", "other", 1),
	}), doctor.Options{})
	for name, detail := range map[string]string{
		"table":              `TTL is "", and must be "expires"`,
		"events queue":       `MessageRetentionPeriod is "600", and must be "1209600"`,
		"commands queue":     "other-dead.fifo",
		"processor settings": "ACHRELAY_PROFITSTARS_STORE_KEY",
		"webhook secrets":    sandbox.StandardSecret,
		"submission worker":  "paused by Operator 1",
		"monolith's ping":    "200 without the event's id",
	} {
		assertFault(t, results[name], detail)
	}
	assert.True(t, results["monolith settings"].Passed)
}

func TestADeployedStagesPingTakesTheWorkersRoute(t *testing.T) {
	r := running(t)
	secrets := secretsmanager.NewFromConfig(r.Host.AWS)
	key, err := secrets.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: new(r.Host.Table + "-key"), SecretString: new("random")})
	require.NoError(t, err)
	h := hostWith(t, r, map[string]string{release.BuildSetting: "0123456789ab", "ACHRELAY_PROFITSTARS_STORE_KEY": *key.ARN})
	next := h.Transport
	h.Transport = faults.Tap(func(c faults.Call) (*http.Response, error) {
		assert.NotContains(t, []faults.Link{faults.Monolith, faults.Processor}, c.Link, "an operator's machine may not reach them")
		return c.Send(next)
	})
	_, results := visit(t, h, doctor.Options{})
	assert.True(t, results["monolith's ping"].Passed, results["monolith's ping"])
	assertFault(t, results["vendor's secrets"], "still holds the random value")

	_, err = secrets.PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{SecretId: key.ARN, SecretString: new("the vendor's")})
	require.NoError(t, err)
	r.Endpoint.Follow(func(w http.ResponseWriter, _ monolithapi.Event) bool {
		return rig.Reply(w, http.StatusNotFound, monolithapi.Reply{})
	})
	_, results = visit(t, h, doctor.Options{})
	assert.True(t, results["vendor's secrets"].Passed, results["vendor's secrets"])
	assertFault(t, results["monolith's ping"], "404")
}

func TestThePingDoesNotWaitForAWorkerThatIsNotThere(t *testing.T) {
	t.Parallel()
	h := hostWith(t, rig.New(t), map[string]string{release.BuildSetting: "0123456789ab"})
	report, err := doctor.Run(t.Context(), h, doctor.Options{Wait: time.Minute})
	require.NoError(t, err)
	assertFault(t, report.Results[len(report.Results)-1], "no worker reads the events queue")
}
