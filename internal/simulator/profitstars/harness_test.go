package profitstars_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/simulator/profitstars"
)

const (
	processing = "TransactionProcessing"
	vault      = "PaymentVault"
	reporting  = "TransactionReporting"

	day      = time.Minute
	signedIn = `<storeId>5</storeId><storeKey>key</storeKey><entityId>700</entityId>`
	merchant = signedIn + `<locationId>701</locationId>`

	allColumns = `<wsdisplayFields><WSDisplayFields>ReturnCode</WSDisplayFields><WSDisplayFields>Notice_Of_Change</WSDisplayFields>
		<WSDisplayFields>Settlement_Status_Name</WSDisplayFields></wsdisplayFields>`
	unfiltered = `<wsauthResponseCode>__NONE</wsauthResponseCode><wsopType>__NONE</wsopType>`
	allYear    = `<beginTransDate>2026-01-01T00:00:00</beginTransDate><endTransDate>2027-01-01T00:00:00</endTransDate>`
	allEvents  = `Approved Processed Originated Settled Declined Voided Returned_NSF Returned_Bad_Account Disputed Unauthorized
		Cleared Sent_To_Collection Collected Refunded Notice_Of_Change Held_For_Approval Suspended`
)

// start is 09:00 in Chicago, on a Wednesday.
var start = time.Date(2026, 3, 4, 15, 0, 0, 0, time.UTC)

type vendor struct {
	*profitstars.Simulator
	t       *testing.T
	url     string
	token   string
	elapsed atomic.Int64
}

func newVendor(t *testing.T, switches string, adjust ...func(*profitstars.Config)) *vendor {
	t.Helper()
	v := &vendor{t: t}
	parsed, err := profitstars.ParseSwitches(switches)
	require.NoError(t, err)
	config := profitstars.Config{
		Now: func() time.Time { return start.Add(time.Duration(v.elapsed.Load())) },
		Day: day, StoreID: 5, StoreKey: "key", Switches: parsed,
	}
	for _, f := range adjust {
		f(&config)
	}
	v.Simulator = profitstars.New(config)
	server := httptest.NewServer(v.Simulator)
	t.Cleanup(server.Close)
	v.url = server.URL
	return v
}

func (v *vendor) pass(d time.Duration) { v.elapsed.Add(int64(d)) }

// reply is a response body.
type reply string

func (r reply) all(name string) []string {
	var values []string
	for _, match := range regexp.MustCompile(`<`+name+`>([^<]*)</`).FindAllStringSubmatch(string(r), -1) {
		values = append(values, match[1])
	}
	return values
}

func (r reply) get(name string) string { return strings.Join(r.all(name), "|") }

// events lists a report's events, less the repeated rows.
func (r reply) events() string { return strings.Join(slices.Compact(r.all("EventType")), ", ") }

func envelope(token, operation, params string) string {
	return fmt.Sprintf(`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header>
		<SecurityHeader xmlns="https://ssl.selectpayment.com/PV"><BinarySecurityToken>%s</BinarySecurityToken></SecurityHeader></s:Header>
		<s:Body><%s xmlns="https://ssl.selectpayment.com/PV">%s</%[2]s></s:Body></s:Envelope>`, token, operation, params)
}

func (v *vendor) try(ctx context.Context, service, operation, params string) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, v.url+"/PV/"+service+".asmx",
		strings.NewReader(envelope(v.token, operation, params)))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "text/xml; charset=utf-8")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if faulted := reply(body).get("faultstring") != ""; faulted != (response.StatusCode == http.StatusInternalServerError) {
		return "", fmt.Errorf("status %d for %s", response.StatusCode, body)
	}
	return reply(body), err
}

func (v *vendor) call(service, operation, params string) reply {
	v.t.Helper()
	r, err := v.try(v.t.Context(), service, operation, params)
	require.NoError(v.t, err)
	return r
}

func payment(number, account string) string {
	return fmt.Sprintf(`<accountReferenceId>%s</accountReferenceId><Amount>125.40</Amount>
		<TransactionNumber>%s</TransactionNumber><Field1>%[2]s</Field1>`, account, number)
}

func (v *vendor) sale(number, account string) reply {
	return v.call(vault, "SaleFromBankAccount", merchant+payment(number, account))
}

// amend voids or refunds what a sale made.
func (v *vendor) amend(operation string, sale reply) reply {
	return v.call(processing, operation+"Transaction",
		merchant+`<originalReferenceNumber>`+sale.get("ReferenceNumber")+`</originalReferenceNumber>`)
}

func (v *vendor) lookUp(number string) reply {
	return v.call(processing, "GetTransactionByTransactionNumber2", merchant+`<transactionNumber>`+number+`</transactionNumber>`)
}

func query(events, rest string) string {
	items := strings.Join(strings.Fields(events), "</WSTransactionEvent><WSTransactionEvent>")
	return signedIn + `<locationIds><int>701</int></locationIds><wstransEvents><WSTransactionEvent>` +
		items + `</WSTransactionEvent></wstransEvents>` + rest
}

func (v *vendor) report(events, window string) reply {
	return v.call(reporting, "GetHistoricalEvents", query(events, allColumns+unfiltered+window))
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 2*time.Millisecond)
}
