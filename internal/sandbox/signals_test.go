//go:build unix

package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestMain(m *testing.M) { rig.Main(m) }

const openCalls = 2

// stall holds a server's replies, after it has done their work.
type stall struct {
	held    atomic.Int32
	release chan struct{}
}

func (s *stall) wait() {
	s.held.Add(1)
	<-s.release
}

func TestTheRealWorkersUnderSignalsInMidCall(t *testing.T) {
	bin := t.TempDir()
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "../../cmd/submission", "../../cmd/settlement").CombinedOutput()
	require.NoError(t, err, "%s", out)

	for _, worker := range []sandbox.Party{sandbox.Submission, sandbox.Settlement} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTERM} {
			t.Run(string(worker)+" "+signal.String(), func(t *testing.T) {
				t.Parallel()
				interrupt(t, filepath.Join(bin, string(worker)), worker, signal)
			})
		}
	}
}

func interrupt(t *testing.T, binary string, worker sandbox.Party, signal syscall.Signal) {
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_PROCESSOR_MAX_CONCURRENCY": "2", "ACHRELAY_MONOLITH_MAX_CONCURRENCY": "2"}),
		func(o *sandbox.Options) { o.Switches.DupTTL, o.AWS.KeepAbandonedPolls = 1, true })
	process, calls, from := exec.CommandContext(t.Context(), binary), &stall{release: make(chan struct{})}, resources.Commands
	for name, value := range r.Env {
		process.Env = append(process.Env, name+"="+value)
	}
	if worker == sandbox.Submission {
		processor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			r.Processor.ServeHTTP(w, req) // the reply is buffered until this handler returns
			calls.wait()
		}))
		t.Cleanup(processor.Close)
		process.Env = append(process.Env, sandbox.ProcessorURL+"="+processor.URL)
		r.Run(sandbox.Settlement)
	} else {
		from = resources.Events
		r.Endpoint.Follow(func(http.ResponseWriter, monolithapi.Event) bool { calls.wait(); return false })
		r.Run(sandbox.Submission)
	}
	ids := make([]string, 12)
	for i := range ids {
		ids[i] = r.Debit("acct-slow")
	}
	r.Await("the first worker's half", func() bool { return worker == sandbox.Submission || len(r.Processor.Books()) == len(ids) })

	require.NoError(t, process.Start())
	r.Await("its calls to be open", func() bool { return calls.held.Load() >= openCalls })
	require.NoError(t, process.Process.Signal(signal))
	close(calls.release)
	switch signal {
	case syscall.SIGTERM:
		require.NoError(t, process.Wait())
		q, err := queue.New(r.Host, from)
		require.NoError(t, err)
		depth, err := q.Depth(t.Context())
		require.NoError(t, err)
		assert.Zero(t, depth.InFlight, "no message stays hidden")
	case syscall.SIGKILL:
		require.Error(t, process.Wait())
	}

	r.Run(worker, sandbox.Sweeper)
	for _, id := range ids {
		r.AwaitEvent(id, "submitted")
	}
	if signal == syscall.SIGSTOP { // it wakes, and finds its work done by another
		require.NoError(t, process.Process.Signal(syscall.SIGCONT))
		require.NoError(t, process.Process.Signal(syscall.SIGTERM))
		require.NoError(t, process.Wait())
	}
	r.Run(sandbox.Reconciler)
	r.AwaitRest()
	for _, id := range ids {
		assert.Equal(t, 1, r.Processor.Books()[id].SubmitCalls)
		assert.Equal(t, []string{"submitted"}, r.Endpoint.Facts(id))
		if signal == syscall.SIGTERM {
			assert.Equal(t, 1, r.Endpoint.Tries(id+":submitted"))
		}
	}
	assert.Empty(t, r.Parked())
}
