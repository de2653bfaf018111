package monolith

import (
	"errors"
	"net/http"

	"github.com/achrelay/achrelay/monolithapi"
)

// Handler serves the pages and the relay's endpoint. The pages have no
// sign-in, so keep them on loopback.
func (a *App) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(monolithapi.EventsPath, monolithapi.Handler{
		Keyring: a.config.Keyring, Apply: a.Apply, Now: a.config.Now, Log: a.config.Log,
	})
	if a.config.TestHook {
		mux.Handle("POST "+hookPath, a.hook(http.StatusCreated, a.hookCreate))
		mux.Handle("POST "+hookPath+"/read", a.hook(http.StatusOK, a.hookRead))
	}
	return http.NewCrossOriginProtection().Handler(mux)
}

// explain tells the caller about a refusal, and the log about anything else.
func (a *App) explain(r *http.Request, err error) (status int, message string) {
	if errors.Is(err, ErrNotFound) {
		return http.StatusNotFound, err.Error()
	}
	if _, ok := errors.AsType[RefusalError](err); ok {
		return http.StatusUnprocessableEntity, err.Error()
	}
	a.config.Log.ErrorContext(r.Context(), "a request failed", "route", r.Pattern, "error", err)
	return http.StatusInternalServerError, "something went wrong on our side"
}
