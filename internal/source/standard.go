package source

import (
	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// standard is any provider that pushes the contract's own events.
var standard = Source{
	Name:         store.StandardSource,
	ParseSecrets: func(secrets string) (Verifier, error) { return monolithapi.ParseKeyring(secrets) },
	read: func(in *inbox.Inbox, body []byte) (*store.Item, error) {
		e, err := monolithapi.ParseEvent(body)
		if err != nil || e.Type == monolithapi.Ping {
			return nil, err
		}
		return in.Event(store.StandardSource, e), nil
	},
}
