package rig

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Await fails the test unless the condition comes true.
func (r *Rig) Await(what string, condition func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// AwaitEvent returns the event once the monolith has accepted it. name is its
// id after the payment's, such as "returned:2".
func (r *Rig) AwaitEvent(payment, name string) monolithapi.Event {
	r.t.Helper()
	id := payment + ":" + name
	r.Await(id, func() bool { return len(r.Endpoint.Accepted(id)) > 0 })
	return r.Endpoint.Accepted(id)[0]
}

// AwaitItem returns an item once it is as wanted.
func (r *Rig) AwaitItem(key store.Key, wanted func(*store.Item) bool) (it *store.Item) {
	r.t.Helper()
	r.Await(key.Name+" of "+key.Payment, func() bool { it = r.Item(key); return it != nil && wanted(it) })
	return it
}

// AwaitParked returns the one parked item, once there is one.
func (r *Rig) AwaitParked(cause store.Cause) *store.Item {
	r.t.Helper()
	var parked []*store.Item
	r.Await("something to be parked", func() bool { parked = r.Parked(); return len(parked) > 0 })
	require.Len(r.t, parked, 1)
	require.Equal(r.t, cause, parked[0].Cause, parked[0].Detail)
	return parked[0]
}

// AwaitRest waits until nothing is left to happen.
func (r *Rig) AwaitRest() {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), Patience)
	defer cancel()
	require.NoError(r.t, r.Rest(ctx))
}
