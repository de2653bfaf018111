package inbox_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestAReportsReferenceIsKeptWhenALookupsCopyGetsInFirst(t *testing.T) {
	r, bare := rig.New(t), rig.NewSettled()
	lookups, err := inbox.New(r.Host, r.Store)
	require.NoError(t, err)
	world := r.Host.World
	world.Transport = r.Transport(sandbox.Reconciler)
	h, err := host.New(world)
	require.NoError(t, err)
	reports, err := inbox.New(h, store.New(h))
	require.NoError(t, err)

	overtake := sync.OnceFunc(func() { assert.NoError(t, lookups.Learn(t.Context(), "lookup", []monolithapi.Event{bare})) })
	r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if c.Action == "PutItem" {
			overtake()
		}
		return send()
	})
	full := bare
	full.ProcessorRef = "T:1"
	require.NoError(t, reports.Learn(t.Context(), "report", []monolithapi.Event{full}))
	stored := r.Item(store.EventKey(bare))
	assert.Equal(t, []string{"lookup", "T:1"}, []string{stored.Source, stored.Event.ProcessorRef})
}
