package profitstars

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	soapNamespace   = "http://schemas.xmlsoap.org/soap/envelope/"
	vendorNamespace = "https://ssl.selectpayment.com/PV"
)

// A report of 1000 rows is about 1.5 MiB and 32,000 elements, six deep.
const (
	maxReplyBytes    = 4 << 20
	maxReplyElements = 128_000
	maxReplyDepth    = 32
)

var (
	errTooLarge = fmt.Errorf("the reply is over %d MiB or %d elements", maxReplyBytes>>20, maxReplyElements)
	errTooDeep  = fmt.Errorf("the reply is nested over %d deep", maxReplyDepth)
	errNotSOAP  = errors.New("the reply is not SOAP")
)

// element is a piece of a request or a reply. Its methods accept nil, which is
// how ASMX writes a null: by leaving it out.
type element struct {
	name     string
	text     []byte
	children []*element
}

func field(name, text string) *element { return &element{name: name, text: []byte(text)} }

func group(name string, children ...*element) *element {
	return &element{name: name, children: children}
}

// list is a .NET array.
func list(name, item string, values ...string) *element {
	e := group(name)
	for _, v := range values {
		e.children = append(e.children, field(item, v))
	}
	return e
}

func (e *element) items() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

// child ignores letter case, which the vendor's names use irregularly.
func (e *element) child(name string) *element {
	for _, c := range e.items() {
		if strings.EqualFold(c.name, name) {
			return c
		}
	}
	return nil
}

func (e *element) get(name string) string {
	if c := e.child(name); c != nil {
		return string(bytes.TrimSpace(c.text))
	}
	return ""
}

func (e *element) write(b *bytes.Buffer, attributes string) {
	b.WriteString("<" + e.name + attributes + ">")
	_ = xml.EscapeText(b, e.text) // a Buffer cannot fail
	for _, c := range e.children {
		c.write(b, "")
	}
	b.WriteString("</" + e.name + ">")
}

// envelope writes a SOAP 1.1 request. The token goes in its header, not HTTP's.
func envelope(token string, operation *element) []byte {
	const inVendorNamespace = ` xmlns="` + vendorNamespace + `"`
	b := bytes.NewBufferString(`<?xml version="1.0" encoding="utf-8"?><s:Envelope xmlns:s="` + soapNamespace + `">`)
	if token != "" {
		b.WriteString("<s:Header>")
		group("SecurityHeader", field("BinarySecurityToken", token)).write(b, inVendorNamespace)
		b.WriteString("</s:Header>")
	}
	b.WriteString("<s:Body>")
	operation.write(b, inVendorNamespace)
	b.WriteString("</s:Body></s:Envelope>")
	return b.Bytes()
}

// readBody returns a whole envelope's Body. Its errors never quote the reply,
// which can hold names and bank numbers.
func readBody(r io.Reader) (*element, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxReplyBytes+1))
	if err != nil {
		return nil, fmt.Errorf("the reply broke off: %w", err)
	}
	if len(raw) > maxReplyBytes {
		return nil, errTooLarge
	}
	root, err := parseEnvelope(xml.NewDecoder(bytes.NewReader(raw)))
	if err != nil {
		return nil, err
	}
	if body := root.child("Body"); body != nil {
		return body, nil
	}
	return nil, errNotSOAP
}

func parseEnvelope(d *xml.Decoder) (*element, error) {
	var open []*element
	for count := 0; ; {
		token, err := d.Token()
		if err != nil {
			return nil, errNotSOAP
		}
		switch t := token.(type) {
		case xml.StartElement:
			e := &element{name: t.Name.Local}
			switch count++; {
			case count > maxReplyElements:
				return nil, errTooLarge
			case len(open) == maxReplyDepth:
				return nil, errTooDeep
			case len(open) > 0:
				parent := open[len(open)-1]
				parent.children = append(parent.children, e)
			case t.Name != xml.Name{Space: soapNamespace, Local: "Envelope"}:
				return nil, errNotSOAP
			}
			open = append(open, e)
		case xml.CharData:
			if len(open) > 0 {
				e := open[len(open)-1]
				e.text = append(e.text, t...)
			}
		case xml.EndElement:
			if len(open) == 1 {
				return open[0], nil
			}
			open = open[:len(open)-1]
		case xml.Directive:
			return nil, errNotSOAP // SOAP forbids a DTD
		}
	}
}
