package infra_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/infra"
	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/localaws"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/testenv"
	"github.com/achrelay/achrelay/monolithapi"
)

const deployedStages = `
%[1]s:
  processor: {name: simulator}
  monolith: {url: simulator}
  webhooks: {sources: [profitstars, standard]}
%[1]slive: &live
  proved_on: %[1]s
  processor: {name: profitstars, url: "https://vendor.example/PV/", store_id: "7"}
  monolith: {url: "https://billing.example"}
  webhooks: {sources: [profitstars]}
%[1]shurried: *live
`

// TestFromAnEmptyAccountToLive follows docs/deploy.md against moto. moto runs no
// function or task, so the test starts each binary as the deploy describes it.
func TestFromAnEmptyAccountToLive(t *testing.T) {
	endpoint := testenv.Need(t, testenv.MotoServerURL)
	testenv.Program(t, "aws-lambda-rie")
	name := "t" + strings.ToLower(rand.Text()[:6])
	settings, out := write(t, "stages.yaml", fmt.Sprintf(deployedStages, name)), t.TempDir()
	env := localEnv(endpoint, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "CDK_S3_FORCE_PATH_STYLE=true",
		"AWS_ENDPOINT_URL_S3="+endpoint, "AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION="+strings.Replace(endpoint, "127.0.0.1", "localhost", 1),
		"CDK_DOCKER=true") // which builds and pushes nothing
	synth := func() string { return mustRun(t, env, "cdk", "synth", "--output", out, "-c", "settings="+settings) }
	deploy := func(stage string, more ...string) (string, error) {
		return run(t, env, "cdk", append([]string{"deploy", "--app", out, "--require-approval", "never", "achrelay-" + stage}, more...)...)
	}

	gate := regexp.MustCompile(`ReasonToDeployUnproved\w+`).FindString(synth())
	require.NotEmpty(t, gate)
	mustRun(t, env, "cdk", "bootstrap", "--app", out)
	said, err := deploy(name)
	require.NoError(t, err, said)
	said, err = deploy(name + "live")
	require.Error(t, err, "live took an unproved build")
	require.Contains(t, said, "missing a value: "+gate)
	said, err = deploy(name+"hurried", "--parameters", gate+"=the vendor is down")
	require.NoError(t, err, said)
	assert.Contains(t, askMoto(t, endpoint+"/?Action=DescribeStacks&StackName=achrelay-"+name+"hurried", "cloudformation", "", ""), "the vendor is down")

	finishTable(t, endpoint, readTemplate(t, filepath.Join(out, "achrelay-"+name+".template.json")).of(t, "table", "DynamoDB::Table"))
	d := start(t, endpoint, name, env)
	cli := filepath.Join(t.TempDir(), "achrelay")
	mustRun(t, env, "go", "build", "-o", cli, "./cmd/achrelay")
	said = mustRun(t, env, cli, "doctor", "--stage", name, "--prove", "--proofs", filepath.Join(filepath.Dir(settings), "proofs"))
	t.Log(said)
	assert.Regexp(t, `payment \S+ settled, and the monolith accepted the event`, said)

	before := cursor(t, d)
	assert.Equal(t, "null", d.invoke(t, "reconciler"))
	assert.True(t, cursor(t, d).After(before), "it should have read the merchant's report")
	assert.Equal(t, "null", d.invoke(t, "sweeper"))
	assert.Contains(t, d.running["sweeper"].log(), `"Parked":[0]`)
	rotate(t, d)
	d.checkHealthAndStop(t)

	assert.NotContains(t, synth(), gate)
	said, err = deploy(name + "live")
	require.NoError(t, err, said)
	said, err = run(t, env, cli, "doctor", "--stage", name+"live", "--prove")
	require.Error(t, err)
	assert.Contains(t, said, "a live stage refuses it")
	said, err = run(t, env, cli, "doctor", "--stage", "absent")
	require.Error(t, err)
	assert.Contains(t, said, `this account has no stage "absent"`)
}

// finishTable applies the two properties that moto's CloudFormation passes over.
func finishTable(t *testing.T, endpoint string, table resource) {
	db, name := dynamodb.NewFromConfig(localaws.Config(endpoint)), new(table.get("TableName").(string))
	_, err := db.UpdateTimeToLive(t.Context(), &dynamodb.UpdateTimeToLiveInput{TableName: name, TimeToLiveSpecification: &types.TimeToLiveSpecification{
		AttributeName: new(table.get("TimeToLiveSpecification", "AttributeName").(string)), Enabled: new(table.get("TimeToLiveSpecification", "Enabled").(bool)),
	}})
	require.NoError(t, err)
	_, err = db.UpdateContinuousBackups(t.Context(), &dynamodb.UpdateContinuousBackupsInput{TableName: name, PointInTimeRecoverySpecification: &types.PointInTimeRecoverySpecification{
		PointInTimeRecoveryEnabled: new(table.get("PointInTimeRecoverySpecification", "PointInTimeRecoveryEnabled").(bool)),
	}})
	require.NoError(t, err)
}

func cursor(t *testing.T, d *deployment) time.Time {
	h, err := host.New(host.World{
		Env: map[string]string{"ACHRELAY_TABLE": "achrelay-" + d.stage}, AWS: localaws.Config(d.endpoint), Transport: host.NewTransport(), Now: time.Now,
	})
	require.NoError(t, err)
	merchants, err := store.New(h).Merchants(t.Context())
	require.NoError(t, err)
	require.Len(t, merchants, 1)
	return merchants[0].Cursor
}

// rotate adds a secret under the running Lambda, which must come to take the
// new one and never refuse the old.
func rotate(t *testing.T, d *deployment) {
	secrets, id := secretsmanager.NewFromConfig(localaws.Config(d.endpoint)), new("achrelay/"+d.stage+"/standard_webhook_secret")
	old, err := secrets.GetSecretValue(t.Context(), &secretsmanager.GetSecretValueInput{SecretId: id})
	require.NoError(t, err)
	next := "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	status := func(secret string) int {
		keyring, err := monolithapi.ParseKeyring(secret)
		require.NoError(t, err)
		req := httptest.NewRequest(http.MethodPost, "/webhooks/standard", strings.NewReader(`{"type":"ping"}`))
		keyring.Sign(req.Header, "msg_1", []byte(`{"type":"ping"}`), time.Now())
		reply := httptest.NewRecorder()
		sandbox.FunctionURL(d.webhook).ServeHTTP(reply, req)
		return reply.Code
	}
	require.Equal(t, http.StatusUnauthorized, status(next))
	_, err = secrets.PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{SecretId: id, SecretString: new(next + "," + *old.SecretString)})
	require.NoError(t, err)
	for deadline, taken := time.Now().Add(host.SecretTTL+patience), false; !taken; time.Sleep(500 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the new secret was never taken")
		taken = status(next) == http.StatusOK
		require.Equal(t, http.StatusOK, status(*old.SecretString))
	}
}

// start runs every part of a deployed stage. It changes only addresses, which
// become loopback ones, and the length of the simulator's day.
func start(t *testing.T, endpoint, name string, env []string) *deployment {
	build, err := infra.Compile(filepath.Join("..", "bin", "linux-"+runtime.GOARCH), runtime.GOARCH)
	require.NoError(t, err)
	d := &deployment{endpoint: endpoint, stage: name, build: build, env: env, running: map[string]*process{}}
	url := httptest.NewServer(sandbox.FunctionURL(d.webhook))
	t.Cleanup(url.Close)
	simulator := freeAddress(t)
	d.addresses = strings.NewReplacer("http://function-url.invalid", url.URL, "simulator.achrelay-"+name+".internal:8080", simulator)

	parameters := ssm.NewFromConfig(localaws.Config(endpoint))
	published, err := parameters.GetParameter(t.Context(), &ssm.GetParameterInput{Name: new(release.Parameter(name))})
	require.NoError(t, err)
	_, err = parameters.PutParameter(t.Context(), &ssm.PutParameterInput{
		Name: published.Parameter.Name, Value: new(d.addresses.Replace(*published.Parameter.Value)), Type: published.Parameter.Type, Overwrite: new(true),
	})
	require.NoError(t, err)

	for _, part := range lambdas {
		d.startFunction(t, part)
	}
	d.startTask(t, "simulator", "ACHRELAY_SIMULATOR_ADDRESS="+simulator, "ACHRELAY_SIMULATOR_DAY=1s")
	for _, part := range workers {
		d.startTask(t, part)
	}
	return d
}
