package tracing_test

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/tracing"
	"github.com/achrelay/achrelay/monolithapi"
)

const traceID, checkout = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

// pay publishes a debit under checkout's span, and returns the traceparent
// with which the monolith hears of it.
func pay(t *testing.T, r *rig.Rig) string {
	processes := r.Run(sandbox.Submission, sandbox.Settlement)
	commands, err := queue.New(r.Host, resources.Commands)
	require.NoError(t, err)
	c := rig.NewDebit("acct-slow")
	ctx := tracing.Continue(t.Context(), "00-"+traceID+"-"+checkout+"-01")
	require.NoError(t, monolithapi.Publisher{SQS: commands.SQS, QueueURL: commands.URL}.Publish(ctx, c))
	e := r.AwaitEvent(c.PaymentID, "submitted")
	for _, p := range processes {
		p.Stop()
	}
	return r.Endpoint.Header(e.EventID).Get(tracing.Header)
}

func TestWithNoCollectorATraceIsPassedOn(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "00-"+traceID+"-"+checkout+"-01", pay(t, rig.New(t)))
}

func TestATraceCrossesBothQueuesAndReachesTheMonolith(t *testing.T) {
	t.Parallel()
	type span struct{ name, parent string }
	var mu sync.Mutex
	spans := map[string]span{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collector.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, proto.Unmarshal(body, &export))
		mu.Lock()
		defer mu.Unlock()
		for _, s := range export.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
			assert.Equal(t, traceID, hex.EncodeToString(s.GetTraceId()))
			spans[hex.EncodeToString(s.GetSpanId())] = span{s.GetName(), hex.EncodeToString(s.GetParentSpanId())}
		}
	}))
	defer server.Close()

	heard := pay(t, rig.New(t, rig.Set(map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": server.URL})))
	mu.Lock()
	defer mu.Unlock()
	var chain []string
	id := heard[36:52]
	for ; spans[id].name != ""; id = spans[id].parent {
		chain = append(chain, spans[id].name)
	}
	assert.Equal(t, []string{"monolith", "process event", "process command"}, chain)
	assert.Equal(t, checkout, id)
}
