package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/procfs"

	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/lambdas/webhook"
	"github.com/achrelay/achrelay/monolithapi"
)

// lambda is one execution environment behind the Lambda Runtime API. It takes
// one invocation at a time.
type lambda struct {
	stage             *stage
	keyring           monolithapi.Keyring
	process           procfs.Proc
	started           time.Time
	requests, replies chan []byte
}

func (s *stage) startLambda(p program) (l *lambda, err error) {
	l = &lambda{stage: s, requests: make(chan []byte, 1), replies: make(chan []byte, 1)}
	if l.keyring, err = monolithapi.ParseKeyring(s.env[sandbox.StandardSecret]); err != nil {
		return nil, err
	}
	api := http.NewServeMux()
	api.HandleFunc("GET /2018-06-01/runtime/invocation/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case request := <-l.requests:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", uuid.NewString())
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(time.Minute).UnixMilli(), 10))
			_, _ = w.Write(request)
		case <-r.Context().Done():
		}
	})
	api.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{outcome}", func(w http.ResponseWriter, r *http.Request) {
		reply, _ := io.ReadAll(r.Body) // one cut short fails in ack
		l.replies <- reply
		w.WriteHeader(http.StatusAccepted)
	})
	url, err := s.Serve(s.ctx, api)
	if err != nil {
		return nil, err
	}
	env := settings{"AWS_LAMBDA_RUNTIME_API": strings.TrimPrefix(url, "http://"), "AWS_LAMBDA_FUNCTION_NAME": "webhook"}
	maps.Copy(env, p.env)
	l.started = time.Now()
	l.process, err = s.start(program{p.command, env})
	return l, err
}

// ack sends an event as a signed webhook of at least size bytes, and checks
// that it is accepted.
func (l *lambda) ack(e monolithapi.Event, size int) (span, error) {
	body, err := json.Marshal(e)
	if err != nil {
		return span{}, err
	}
	if room := size - len(body) - len(`,"memo":""`); room > 0 {
		body = fmt.Appendf(body[:len(body)-1], `,"memo":"%s"}`, strings.Repeat("x", room))
	}
	header := http.Header{"Content-Type": {"application/json"}}
	l.keyring.Sign(header, "msg_"+uuid.NewString(), body, time.Now())
	req := webhook.Request{Version: "2.0", RawPath: "/webhooks/standard", Body: string(body), Headers: map[string]string{}}
	req.RequestContext.HTTP.Method = http.MethodPost
	for name := range header {
		req.Headers[strings.ToLower(name)] = header.Get(name)
	}
	request, err := json.Marshal(req)
	if err != nil {
		return span{}, err
	}

	sent := time.Now()
	l.requests <- request
	select {
	case <-l.stage.ctx.Done():
		return span{}, context.Cause(l.stage.ctx)
	case reply := <-l.replies:
		took := span{sent, sent, time.Now()}
		var resp webhook.Response
		if json.Unmarshal(reply, &resp) != nil || resp.StatusCode != http.StatusOK || !strings.Contains(resp.Body, e.EventID) {
			return took, fmt.Errorf("the webhook was answered %s", reply)
		}
		return took, nil
	}
}

// ackNew sends n new events, one after another.
func (l *lambda) ackNew(n int) (acks spans, err error) {
	for range n {
		took, err := l.ack(newEvent(), 0)
		if err != nil {
			return nil, err
		}
		acks = append(acks, took)
	}
	return acks, nil
}
