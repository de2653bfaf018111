package monolithapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"
)

// EventsPath is the monolith's one endpoint, beneath its base URL.
const EventsPath = "/internal/ach/events"

// The answers that a monolith can give, besides "done". [Handler] turns them
// into replies and [Client] turns the replies back. Wrap them to say why.
var (
	// ErrIgnored says that the payment is not the monolith's (200, ignored).
	ErrIgnored = errors.New("not our payment")
	// ErrNotYet asks for the event again later (409). It never means that an
	// earlier event is missing: events come in any order.
	ErrNotYet = errors.New("not yet")
	// ErrRefused refuses the event for good, and parks it for a person (422).
	ErrRefused = errors.New("refused")
)

// Reply is the body of the endpoint's 200, 409 and 422.
type Reply struct {
	EventID string `json:"event_id"`
	Ignored bool   `json:"ignored,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Handler serves [EventsPath] for a Go monolith.
type Handler struct {
	Keyring Keyring
	// Apply records the event and all its effects in one transaction. For an
	// EventID that it has recorded before, it does nothing and returns nil.
	Apply func(context.Context, Event) error
	// Now defaults to [time.Now].
	Now func() time.Time
	// Log defaults to [slog.Default].
	Log *slog.Logger
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "use POST", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxMessageBytes))
	if err != nil {
		http.Error(w, "the body is cut short or too large", http.StatusRequestEntityTooLarge)
		return
	}
	if h.Now == nil {
		h.Now = time.Now
	}
	if err := h.Keyring.Verify(r.Header, body, h.Now()); err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	var e Event
	if err := json.Unmarshal(body, &e); err != nil || e.EventID == "" {
		http.Error(w, "the body is not an event", http.StatusBadRequest)
		return
	}
	status, reply := h.answer(r.Context(), e)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // a lost reply brings the event again
}

func (h Handler) answer(ctx context.Context, e Event) (int, Reply) {
	var err error
	if e.Type != Ping {
		err = h.Apply(ctx, e)
	}
	switch {
	case err == nil, errors.Is(err, ErrIgnored):
		return http.StatusOK, Reply{EventID: e.EventID, Ignored: err != nil}
	case errors.Is(err, ErrNotYet):
		return http.StatusConflict, Reply{EventID: e.EventID, Error: err.Error()}
	case errors.Is(err, ErrRefused):
		return http.StatusUnprocessableEntity, Reply{EventID: e.EventID, Error: err.Error()}
	}
	cmp.Or(h.Log, slog.Default()).ErrorContext(ctx, "applying an ACH event failed", "event_id", e.EventID, "error", err)
	return http.StatusInternalServerError, Reply{EventID: e.EventID, Error: "internal error"}
}
