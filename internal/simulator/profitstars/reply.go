package profitstars

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// fault is a SOAP fault.
type fault struct {
	XMLName xml.Name `xml:"soap:Fault"`
	Code    string   `xml:"faultcode"`
	Text    string   `xml:"faultstring"`
}

func (f fault) Error() string { return f.Text }

func clientFault(text string) error { return fault{Code: "soap:Client", Text: text} }

func serverFault(exception string) error {
	return fault{Code: "soap:Server", Text: "Server was unable to process request. ---> " + exception}
}

func unreadable(why string) error {
	return clientFault("Server was unable to read request. ---> There is an error in XML document. ---> " + why)
}

func badArgument(why string) error { return serverFault("System.ArgumentException: " + why) }

// writeReply sends an operation's result, or its fault. A nil result leaves the
// Result element out, as a null does in .NET.
func writeReply(w http.ResponseWriter, operation string, result any, err error) {
	var body bytes.Buffer
	body.WriteString(xml.Header + `<soap:Envelope xmlns:soap="` + soapNamespace + `"><soap:Body>`)
	status := http.StatusOK
	if f, failed := errors.AsType[fault](err); failed {
		status = http.StatusInternalServerError
		err = xml.NewEncoder(&body).Encode(f)
	} else {
		fmt.Fprintf(&body, `<%sResponse xmlns="%s">`, operation, namespace)
		err = xml.NewEncoder(&body).EncodeElement(result, xml.StartElement{Name: xml.Name{Local: operation + "Result"}})
		fmt.Fprintf(&body, `</%sResponse>`, operation)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	body.WriteString(`</soap:Body></soap:Envelope>`)
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the caller may have gone
}

// dollars writes cents with the vendor's four decimals.
func dollars(cents int64) string {
	if cents < 0 {
		return "-" + dollars(-cents)
	}
	return fmt.Sprintf("%d.%02d00", cents/100, cents%100)
}

const bareLayout = "2006-01-02T15:04:05.0000000"

// bare writes a time with no offset, as lookups and reports do.
func (w Switches) bare(t time.Time) string { return t.In(w.zone()).Format(bareLayout) }

func (w Switches) withOffset(t time.Time) string { return t.In(w.zone()).Format(bareLayout + "-07:00") }
