package profitstars

import (
	"context"
	"encoding/xml"
	"io"
	"net/http"
	"path"
	"strings"
	"time"
)

const (
	maxRequestBytes = 1 << 20
	// longestHang is the wait that the vendor tells its callers to allow.
	longestHang = 10 * time.Minute
	// raceWindow is how long a sale stays unanswered under dup_race.
	raceWindow = 100 * time.Millisecond
)

type service int

const (
	processing service = 1 << iota
	vault
	reporting
	everywhere = processing | vault | reporting
)

var services = map[string]service{
	"TransactionProcessing.asmx": processing,
	"PaymentVault.asmx":          vault,
	"TransactionReporting.asmx":  reporting,
}

// An action is an operation whose parameters have been read. It runs once they
// have all proved well formed and the caller has signed in.
type action func(*entity) (result any, err error)

var operations = map[string]struct {
	services service
	read     func(*Simulator, *call) action
}{
	"TestConnection":                          {everywhere, nil},
	"TestCredentials":                         {everywhere, (*Simulator).testCredentials},
	"RegisterCustomer":                        {vault, (*Simulator).registerCustomer},
	"RegisterAccount":                         {vault, (*Simulator).registerAccount},
	"SaleFromBankAccount":                     {vault, submit(sale)},
	"CreditToBankAccount":                     {vault, submit(credit)},
	"VoidTransaction":                         {processing, (*Simulator).void},
	"RefundTransaction":                       {processing, (*Simulator).refund},
	"GetTransaction":                          {processing | vault, (*Simulator).getByReference},
	"GetTransactionByTransactionNumber":       {processing | vault, getByNumber(false)},
	"GetTransactionByTransactionNumber2":      {processing, getByNumber(true)},
	"GetTransactionByField1":                  {processing | vault, (*Simulator).getByField1},
	"GetHistoricalEvents":                     {reporting, (*Simulator).historicalEvents},
	"GetCreditandDebitReports":                {reporting, (*Simulator).listBatches},
	"CreditsandDebitsTransactionDetailReport": {reporting, (*Simulator).listBatchLines},
}

// call is one SOAP request, and what is to become of its reply.
type call struct {
	params
	operation, token string

	racing   *transaction    // stored, but not yet counted as a duplicate
	hang     <-chan struct{} // the reply waits until this closes
	dropConn bool
}

// ServeHTTP serves the three .asmx services and /auth/connect/token, under any
// path prefix. It drops a connection by panicking with [http.ErrAbortHandler].
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	svc, isSOAP := services[path.Base(r.URL.Path)]
	switch {
	case !isSOAP && !strings.HasSuffix(r.URL.Path, "/auth/connect/token"):
		http.NotFound(w, r)
	case r.Method != http.MethodPost:
		http.Error(w, "Only POST is served.", http.StatusMethodNotAllowed)
	case !isSOAP:
		s.serveToken(w, r)
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "text/xml"):
		http.Error(w, "SOAP 1.1 is sent as text/xml.", http.StatusUnsupportedMediaType)
	default:
		s.serveSOAP(w, r, svc)
	}
}

func (s *Simulator) serveSOAP(w http.ResponseWriter, r *http.Request, svc service) {
	c, err := readCall(r.Body, svc)
	if err != nil {
		writeReply(w, "", nil, err)
		return
	}
	closeCall := s.openCall(c, svc)
	result, err := s.perform(c, strings.Trim(r.Header.Get("SOAPAction"), `"`))
	if c.racing != nil {
		wait(r.Context(), nil, raceWindow)
	}
	abandoned := c.hang != nil && !wait(r.Context(), c.hang, longestHang)
	closeCall() // before the reply, which lets the caller start its next call
	if abandoned || c.dropConn {
		panic(http.ErrAbortHandler)
	}
	writeReply(w, c.operation, result, err)
}

func readCall(r io.Reader, svc service) (*call, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, unreadable(err.Error())
	}
	var envelope element
	if err := xml.Unmarshal(data, &envelope); err != nil {
		return nil, unreadable(err.Error())
	}
	body := envelope.child(soapNamespace, "Body").Children
	if envelope.XMLName != (xml.Name{Space: soapNamespace, Local: "Envelope"}) || len(body) == 0 {
		return nil, unreadable("Expected a SOAP 1.1 envelope with a body.")
	}
	name := body[0].XMLName
	if name.Space != namespace || operations[name.Local].services&svc == 0 {
		return nil, clientFault("Unable to handle request. The element <" + name.Local + " xmlns='" + name.Space + "'> was not recognized.")
	}
	security := envelope.child(soapNamespace, "Header").child(namespace, "SecurityHeader")
	return &call{
		params:    params{body[0], new(error)},
		operation: name.Local,
		token:     security.child(namespace, "BinarySecurityToken").Text,
	}, nil
}

// openCall counts a call as open until the function it returns is called.
func (s *Simulator) openCall(c *call, svc service) func() {
	defer s.lock()()
	s.stats.Calls[c.operation]++
	if svc == reporting {
		s.openReports++
		s.stats.PeakReports = max(s.stats.PeakReports, s.openReports)
	}
	return func() {
		defer s.lock()()
		if svc == reporting {
			s.openReports--
		}
		if c.racing != nil {
			c.racing.unanswered = false
		}
	}
}

func (s *Simulator) perform(c *call, soapAction string) (any, error) {
	defer s.lock()()
	if soapAction != namespace+"/"+c.operation && (soapAction != "" || s.config.Switches.RequireSOAPAction) {
		return nil, clientFault("Server did not recognize the value of HTTP Header SOAPAction: " + soapAction + ".")
	}
	if c.operation == "TestConnection" {
		return true, nil
	}
	storeID, entityID := c.get("storeId").integer(64), c.get("entityId").integer(32)
	act := operations[c.operation].read(s, c)
	if *c.malformed != nil {
		return nil, *c.malformed
	}
	e := s.entity(entityID)
	if !s.signIn(e, storeID, c.text("storeKey"), c.token) {
		return refusal(c.operation)
	}
	return act(e)
}

// wait reports whether release closed before the caller left or time ran out.
func wait(ctx context.Context, release <-chan struct{}, limit time.Duration) bool {
	select {
	case <-release:
		return true
	case <-ctx.Done():
	case <-time.After(limit):
	}
	return false
}
