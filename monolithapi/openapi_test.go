package monolithapi_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/achrelay/achrelay/monolithapi"
)

func loadSpec(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))
	return spec
}

func object(t *testing.T, body []byte) (fields map[string]any) {
	require.NoError(t, json.Unmarshal(body, &fields))
	return fields
}

func TestSpecDescribesCommands(t *testing.T) {
	schema := loadSpec(t).Components.Schemas["Command"].Value
	full := with(t, debit, "processor_ref", `"T:4KQ7M2XBA1"`)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(schema.Properties)), slices.Collect(maps.Keys(object(t, full))))

	void := api.Command{Action: api.Void, PaymentID: paymentID, Merchant: "700/701"}
	for _, body := range [][]byte{
		full, marshal(t, schema.Example), with(t, debit, "action", `"credit"`), with(t, debit, "sec_code", `null`),
		with(t, debit, "invoice_id", `7`), marshal(t, void), with(t, void, "action", `"refund"`), with(t, void, "amount_cents", `null`),
	} {
		require.NoError(t, schema.VisitJSON(object(t, body)), "%s", body)
		_, err := api.ParseCommand(body)
		require.NoError(t, err, "%s", body)
	}
	for field, values := range badCommandFields {
		for _, raw := range values {
			require.Error(t, schema.VisitJSON(object(t, with(t, debit, field, raw))), "%s: %s", field, raw)
		}
	}
}

func TestSpecDescribesEvents(t *testing.T) {
	schemas := loadSpec(t).Components.Schemas
	event, pushed := schemas["Event"].Value, schemas["PushedEvent"].Value
	assert.ElementsMatch(t, append(slices.Collect(maps.Keys(pushed.Properties)), "event_id"), slices.Collect(maps.Keys(object(t, marshal(t, returned)))))
	assert.JSONEq(t, string(marshal(t, append(api.FactTypes(), api.Ping))), string(marshal(t, pushed.Properties["type"].Value.Enum)))

	for _, fact := range api.FactTypes() {
		e := returned
		e.Type = fact
		require.NoError(t, event.VisitJSON(object(t, marshal(t, e))), fact)
	}
	for field, values := range badEventFields {
		for _, raw := range values {
			require.Error(t, pushed.VisitJSON(object(t, with(t, settled, field, raw))), "%s: %s", field, raw)
		}
	}
}

func TestSpecDescribesWhatClientAndHandlerExchange(t *testing.T) {
	spec := loadSpec(t)
	path := spec.Paths.Find(api.EventsPath)
	route := &routers.Route{Spec: spec, Path: api.EventsPath, PathItem: path, Method: http.MethodPost, Operation: path.Post}
	options := &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}

	statuses := make(chan int, 3*len(answers))
	for answer := range answers {
		client := clientOf(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			request := &openapi3filter.RequestValidationInput{Request: r, Route: route, Options: options}
			assert.NoError(t, openapi3filter.ValidateRequest(r.Context(), request))
			reply := httptest.NewRecorder()
			handler(t, func(api.Event) error { return answer }).ServeHTTP(reply, r)
			assert.NoError(t, openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
				RequestValidationInput: request, Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(reply.Body), Options: options,
			}))
			statuses <- reply.Code
		}))
		_ = client.Deliver(t.Context(), returned)
		_ = client.Ping(t.Context())
		client.Keyring = fixed(keyring(t, otherSecret))
		_ = client.Ping(t.Context())
	}
	seen := map[int]bool{}
	for range len(statuses) {
		seen[<-statuses] = true
	}
	assert.Len(t, seen, path.Post.Responses.Len(), "every listed reply was seen")
}
