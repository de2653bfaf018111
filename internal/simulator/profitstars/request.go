package profitstars

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	namespace     = "https://ssl.selectpayment.com/PV"
	soapNamespace = "http://schemas.xmlsoap.org/soap/envelope/"
)

// element is any XML element.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// child returns the first child of that name, or an empty element.
func (e element) child(space, name string) element {
	for _, c := range e.Children {
		if c.XMLName == (xml.Name{Space: space, Local: name}) {
			return c
		}
	}
	return element{}
}

// params reads parameters as ASMX does. An element with the wrong spelling,
// case or namespace is skipped, and one that is missing has its type's zero
// value. One that is present but malformed spoils the whole request.
type params struct {
	element
	malformed *error
}

func (p params) get(name string) params { return params{p.child(namespace, name), p.malformed} }

func (p params) present() bool { return p.XMLName.Local != "" }

func (p params) text(name string) string { return p.get(name).Text }

// list returns the items of an array.
func (p params) list(name, item string) []params {
	var items []params
	for _, c := range p.get(name).Children {
		if c.XMLName == (xml.Name{Space: namespace, Local: item}) {
			items = append(items, params{c, p.malformed})
		}
	}
	return items
}

func (p params) spoil(kind string) {
	*p.malformed = unreadable(fmt.Sprintf("'%s' is not a valid %s for %s.", p.Text, kind, p.XMLName.Local))
}

func (p params) integer(bits int) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(p.Text), 10, bits)
	if err != nil && p.present() {
		p.spoil("integer")
	}
	return n
}

func (p params) enum(values []string) string {
	if !p.present() {
		return values[0]
	}
	if !slices.Contains(values, p.Text) {
		p.spoil("value")
	}
	return p.Text
}

var decimal = regexp.MustCompile(`^([+-]?\d{1,15})(?:\.(\d*))?$`)

// cents reads decimal dollars. A fraction of a cent reads as zero, which no
// operation accepts.
func (p params) cents() int64 {
	match := decimal.FindStringSubmatch(strings.TrimSpace(p.Text))
	if match == nil {
		if p.present() {
			p.spoil("decimal")
		}
		return 0
	}
	fraction := match[2] + "00"
	if strings.Trim(fraction[2:], "0") != "" {
		return 0
	}
	cents, _ := strconv.ParseInt(match[1]+fraction[:2], 10, 64) // at most 17 digits
	return cents
}

// dateTime honours an offset, and reads a bare time in zone.
func (p params) dateTime(zone *time.Location) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.TrimSpace(p.Text), zone); err == nil {
			return t
		}
	}
	if p.present() {
		p.spoil("dateTime")
	}
	return time.Time{}
}

func (p params) location() int64 { return p.get("locationId").integer(32) }

func (p params) locations() []int64 {
	var ids []int64
	for _, item := range p.list("locationIds", "int") {
		ids = append(ids, item.integer(32))
	}
	return ids
}

// fits reports whether each of the named strings is within limit characters.
func (p params) fits(limit int, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return len([]rune(p.text(name))) > limit })
}
