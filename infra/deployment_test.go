package infra_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/infra"
	"github.com/achrelay/achrelay/lambdas/webhook"
)

// deployment stands in for Lambda and ECS, for a stage that is deployed to moto.
type deployment struct {
	endpoint, stage string
	build           infra.Build
	env             []string
	addresses       *strings.Replacer

	mu      sync.Mutex // concurrent invokes crash the emulator
	running map[string]*process
}

type process struct {
	*exec.Cmd
	logPath string
	// A function has a URL to invoke it at, and a task a health check.
	invokeURL string
	health    func() error
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

func (d *deployment) launch(t *testing.T, part string, env []string, command ...string) *process {
	p := &process{Cmd: exec.Command(command[0], command[1:]...), logPath: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.logPath)
	require.NoError(t, err)
	defer log.Close()
	p.Env, p.Stdout, p.Stderr = slices.Concat(d.env, env), log, log
	require.NoError(t, p.Start())
	t.Cleanup(func() {
		_ = p.Process.Signal(syscall.SIGTERM) // which the emulator passes on
		_ = p.Wait()
		if t.Failed() {
			t.Logf("%s wrote:\n%s", part, p.log())
		}
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running[part] = p
	return p
}

func (d *deployment) startFunction(t *testing.T, part string) {
	function := d.describe(t, "lambda", "", "/2015-03-31/functions/achrelay-"+d.stage+"-"+part+"/configuration", "")
	env := []string{fmt.Sprint("AWS_LAMBDA_FUNCTION_TIMEOUT=", dig(function, "Timeout"))}
	for name, value := range dig(function, "Environment", "Variables").(map[string]any) {
		env = append(env, name+"="+value.(string))
	}
	address := freeAddress(t)
	p := d.launch(t, part, env, "aws-lambda-rie", "--runtime-interface-emulator-address", address, "--runtime-api-address", freeAddress(t),
		filepath.Join(d.build.Dir, part, dig(function, "Handler").(string)))
	p.invokeURL = "http://" + address + "/2015-03-31/functions/function/invocations"
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, patience, 20*time.Millisecond)
}

func (d *deployment) startTask(t *testing.T, part string, overrides ...string) {
	task := d.describe(t, "ecs", "AmazonEC2ContainerServiceV20141113.DescribeTaskDefinition", "/", `{"taskDefinition":"achrelay-`+d.stage+"-"+part+`"}`)
	container := dig(task, "taskDefinition", "containerDefinitions", 0)
	var env []string
	for _, pair := range list(dig(container, "environment")) {
		env = append(env, dig(pair, "name").(string)+"="+dig(pair, "value").(string))
	}
	image := filepath.Join(d.build.Dir, part)
	p := d.launch(t, part, slices.Concat(env, overrides, []string{"ACHRELAY_HEALTH_ADDRESS=" + freeAddress(t)}), filepath.Join(image, "bootstrap"))
	p.health = func() error {
		command := list(dig(container, "healthCheck", "command"))
		check := exec.Command(filepath.Join(image, command[1].(string)), command[2].(string))
		check.Env = p.Env
		return check.Run()
	}
	require.Eventually(t, func() bool { return p.health() == nil }, patience, 100*time.Millisecond)
}

func (d *deployment) describe(t *testing.T, service, target, path, body string) (reply any) {
	require.NoError(t, json.Unmarshal([]byte(d.addresses.Replace(askMoto(t, d.endpoint+path, service, target, body))), &reply))
	return reply
}

// askMoto needs no SDK: moto tells services apart by the credential's scope.
func askMoto(t *testing.T, url, service, target, body string) string {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/"+service+"/aws4_request")
	if target != "" {
		req.Header.Set("X-Amz-Target", target)
		req.Header.Set("Content-Type", "application/x-amz-json-1.1")
	}
	text, err := do(req)
	require.NoError(t, err)
	return string(text)
}

func (d *deployment) call(ctx context.Context, part string, event any) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	body, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.running[part].invokeURL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return do(req)
}

func (d *deployment) invoke(t *testing.T, part string) string {
	reply, err := d.call(t.Context(), part, map[string]string{"detail-type": "Scheduled Event"})
	require.NoError(t, err)
	return string(reply)
}

func (d *deployment) webhook(ctx context.Context, req webhook.Request) (resp webhook.Response, err error) {
	reply, err := d.call(ctx, "webhook", req)
	if err != nil {
		return resp, err
	}
	return resp, json.Unmarshal(reply, &resp)
}

// checkHealthAndStop takes the far side away, and then stops the workers as ECS does.
func (d *deployment) checkHealthAndStop(t *testing.T) {
	simulator := d.running["simulator"]
	require.NoError(t, simulator.Process.Signal(syscall.SIGTERM))
	require.NoError(t, simulator.Wait())
	for _, part := range workers {
		assert.NoError(t, d.running[part].health(), "%s is healthy without its far side", part)
		require.NoError(t, d.running[part].Process.Signal(syscall.SIGTERM))
	}
	for _, part := range workers {
		assert.NoError(t, d.running[part].Wait())
		assert.Error(t, d.running[part].health(), "%s has stopped", part)
	}
}

func do(req *http.Request) ([]byte, error) {
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", resp.Status, body)
	}
	return body, err
}

// freeAddress is for programs that cannot be told to bind port 0.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
