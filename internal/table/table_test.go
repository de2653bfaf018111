package table_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/achrelay/achrelay/internal/table"
)

var columns = []table.Column{{Name: "payment_id", Aliases: []string{"uuid", "id"}, Required: true}, {Name: "at", Aliases: []string{"date"}}}

func TestReadsAListHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("uuid\tdate\r\na\t1\r\nb\t\r\n")
	require.NoError(t, err)
	for text, want := range map[string]string{
		"payment_id,at\na,1\nb,\n": "2:a=1 3:b= ",
		utf16:                      "2:a=1 3:b= ",
		"\ufeffThe \"old\" path, January\n\nDate;Note;Payment ID\r\n1;\"x;\ny\"; a \r\n;;\r\n;;b": "4:a=1 7:b= ",
		"id|paymentId|at\r7|a|1\rid|paymentId|at\r8|b\r":                                          "2:a=1 4:b= ",
		"# January\n{\"id\":\"a\"}":                                                               "2:a= ",
		"payment_id\na\n":                                                                         "2:a= ",
		"{\"uuid\":\"a\",\"at\":1.50}\n\n{\"ID\":\"b\",\"at\":null}\n":                            "1:a=1.50 3:b= ",
		"[\n{\"uuid\":\"a\"},\n{\"uuid\":\"b\"}\n]":                                               "2:a= 3:b= ",
	} {
		rows, err := table.Read(strings.NewReader(text), columns...)
		require.NoError(t, err, text)
		var got string
		for _, r := range rows {
			got += fmt.Sprintf("%d:%s=%s ", r.Line, r.Get("payment_id"), r.Get("at"))
		}
		assert.Equal(t, want, got, text)
	}
}

func TestNamesTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "empty",
		"PK\x03\x04\x00":            "save it as CSV",
		"a,1\n":                     "no header: add one that names payment_id",
		"Title\nwho,at\n":           "line 2: the header has no column for payment_id",
		"id,uuid\n":                 `line 1: both "id" and "uuid"`,
		"id,at\na,1,250\n":          "line 2: 3 values under 2 headings",
		"Title\nid,at\na,\"1\nb,2":  "line 3: extraneous or missing",
		"{\"id\":1}\n{\"id\":":      "line 2: not a JSON object",
		"{\"id\":1}\n{\"at\":1}":    "line 2: the object has no payment_id",
		"{\"id\":1}\n}\n{\"id\":2}": "line 2: the JSON does not end",
	} {
		_, err := table.Read(strings.NewReader(text), columns...)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestDates(t *testing.T) {
	want := time.Date(2027, 1, 31, 14, 5, 0, 0, time.UTC)
	for _, value := range []string{
		"2027-01-31T14:05:00Z", "2027-01-31 14:05:00 UTC", "2027-01-31 09:05:00.000-05", "2027/1/31 14:05", "1/31/27 2:05 pm",
		"31.01.2027 14:05", "Sun, 31 Jan 2027 09:05:00 EST -05:00", "January 31, 2027 at 2:05\u202fPM", "31-Jan-27 14:05", "1801404300",
	} {
		got, err := table.Dates{}.Parse(value)
		require.NoError(t, err, value)
		assert.Equal(t, want, got, value)
	}
	got, err := table.Dates{Order: table.DayFirst, Zone: time.FixedZone("", -3600)}.Parse("01/02/2027")
	require.NoError(t, err)
	assert.Equal(t, time.Date(2027, 2, 1, 1, 0, 0, 0, time.UTC), got)

	for value, want := range map[string]string{
		"01/02/2027": "--date-order", "2027-01-31 09:05 CST": "offset", "46418": "not a date", "2027-02-30": "not a date", "2027-01-31 25:00": "not a date",
	} {
		_, err := table.Dates{}.Parse(value)
		assert.ErrorContains(t, err, want, value)
	}
}

func TestOneDateProvesAColumnsOrder(t *testing.T) {
	rows, err := table.Read(strings.NewReader("id,at\na,01/02/2027\nb,31/01/2027\nc,01/31/2027"), columns...)
	require.NoError(t, err)
	dates := table.Dates{}.Proved(rows, "at")
	assert.Equal(t, table.DayFirst, dates.Order)
	_, err = dates.Parse(rows[2].Get("at"))
	assert.ErrorContains(t, rows[2].Fault("at", err), `line 4: at "01/31/2027": not in the order dmy`)
}

func FuzzRead(f *testing.F) {
	f.Add("Title\nid;at\na;1/31/27 2:05 pm\n")
	f.Add(`[{"id":"a","at":1801404300}]`)
	f.Fuzz(func(t *testing.T, text string) {
		rows, _ := table.Read(strings.NewReader(text), columns...)
		for _, r := range rows {
			require.Positive(t, r.Line)
			if at, err := (table.Dates{}).Parse(r.Get("at")); err == nil {
				require.Equal(t, time.UTC, at.Location())
			}
		}
	})
}
