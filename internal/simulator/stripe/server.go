package stripe

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// keyLife is how long an idempotency key is remembered.
const keyLife = 24 * time.Hour

// request is one signed-in call.
type request struct {
	*account
	id   string // from the path
	form url.Values
}

type reply struct {
	status int
	body   []byte
	// early marks a refusal made before execution began, which no key keeps.
	early    bool
	replayed bool
}

func ok(v any) reply { return reply{status: http.StatusOK, body: encode(v)} }

func refuse(status int, p problem) reply {
	p.Type = cmp.Or(p.Type, "invalid_request_error")
	return reply{status: status, body: encode(map[string]problem{"error": p})}
}

func invalid(code, param, message string) reply {
	r := refuse(http.StatusBadRequest, problem{Code: code, Param: param, Message: message})
	r.early = true
	return r
}

var (
	missing = refuse(http.StatusNotFound, problem{Code: "resource_missing", Message: "No such object"})
	broken  = refuse(http.StatusInternalServerError, problem{Type: "api_error", Message: "An unknown error occurred"})
)

// keyed is what an idempotency key was first used for, and how that went.
type keyed struct {
	request string
	at      time.Time
	inUse   bool
	reply   reply
}

func (s *Simulator) route() {
	s.routes = http.NewServeMux()
	for pattern, operation := range map[string]func(request) reply{
		"POST /v1/payment_intents":             s.createIntent,
		"POST /v1/payment_intents/{id}/cancel": s.cancelIntent,
		"POST /v1/refunds":                     s.createRefund,
		"GET /v1/payment_intents":              listIntents,
		"GET /v1/payment_intents/search":       s.searchIntents,
		"GET /v1/payment_intents/{id}":         getIntent,
		"GET /v1/payment_methods/{id}":         getMethod,
		"GET /v1/refunds":                      listRefunds,
		"GET /v1/disputes":                     listDisputes,
		"GET /v1/events":                       s.listEvents,
		"/":                                    unrecognized,
	} {
		s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(r, operation).write(w) })
	}
}

func unrecognized(request) reply {
	return refuse(http.StatusNotFound, problem{Message: "Unrecognized request URL"})
}

func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if r.replayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	if r.status == http.StatusInternalServerError {
		w.Header().Set("Stripe-Should-Retry", "false")
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body)
}

func (s *Simulator) serve(r *http.Request, operation func(request) reply) reply {
	if r.ParseForm() != nil {
		return invalid("", "", "Invalid request (check that it is form-encoded)")
	}
	defer s.lock()()
	key, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if key == "" || key != cmp.Or(s.config.Key, key) {
		return refuse(http.StatusUnauthorized, problem{Message: "Invalid API Key provided: " + key})
	}
	req := request{s.account(cmp.Or(r.Header.Get("Stripe-Account"), self)), r.PathValue("id"), r.Form}
	if !s.admit(req.account) {
		return refuse(http.StatusTooManyRequests, problem{Code: "rate_limit", Message: "Request rate limit exceeded"})
	}
	if r.Method != http.MethodPost {
		return operation(req)
	}
	s.count(r.URL.Path, req)
	if key := r.Header.Get("Idempotency-Key"); key != "" {
		return s.once(key, r.URL.Path, req, operation)
	}
	return operation(req)
}

func (s *Simulator) admit(a *account) bool {
	if second := s.now.Unix(); second != a.second {
		a.second, a.requests = second, 0
	}
	a.requests++
	return a.requests <= cmp.Or(s.config.Switches.RequestsPerSecond, a.requests)
}

// once runs an operation under an idempotency key.
func (s *Simulator) once(key, path string, req request, operation func(request) reply) reply {
	asked := path + "?" + req.form.Encode()
	switch first := req.keys[key]; {
	case first == nil || s.now.Sub(first.at) >= keyLife:
	case first.inUse:
		return refuse(http.StatusConflict, problem{Code: "idempotency_key_in_use", Message: "Another request with this key is in progress"})
	case first.request != asked:
		return refuse(http.StatusBadRequest, problem{Type: "idempotency_error", Message: "This key was first used with other parameters"})
	default:
		replay := first.reply
		replay.replayed = true
		return replay
	}
	first := &keyed{request: asked, at: s.now, inUse: true}
	req.keys[key] = first
	if latency := s.config.Switches.Latency; latency > 0 {
		s.mu.Unlock()
		time.Sleep(latency)
		s.lock()
	}
	first.reply, first.inUse = operation(req), false
	if first.reply.early {
		delete(req.keys, key)
	}
	return first.reply
}
