package stripe

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const eventsKept = 30 * 24 * time.Hour

// values returns a list parameter, such as types[0]=…&types[1]=….
func (r request) values(name string) (all []string) {
	for param, values := range r.form {
		if strings.HasPrefix(param, name+"[") {
			all = append(all, values...)
		}
	}
	return all
}

func (r request) number(name string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(r.form.Get(name), 10, 64); err == nil {
		return n
	}
	return otherwise
}

// allows reports whether a filter is absent, or has that value.
func (r request) allows(filter, value string) bool { return cmp.Or(r.form.Get(filter), value) == value }

// page lists newest first. show returns nil for what a filter leaves out.
func page[T interface{ head() object }](r request, oldestFirst []T, show func(T) any) reply {
	limit, after := r.number("limit", 10), r.form.Get("starting_after")
	from, to := r.number("created[gte]", 0), r.number("created[lte]", math.MaxInt64)
	if limit < 1 || limit > 100 {
		return invalid("parameter_invalid_integer", "limit", "Must be from 1 to 100")
	}
	data, more := []any{}, false
	for _, item := range slices.Backward(oldestFirst) {
		head := item.head()
		if head.Created < from {
			break
		}
		if head.Created > to || after != "" && head.ID >= after {
			continue
		}
		if shown := show(item); shown != nil {
			if more = len(data) == int(limit); more {
				break
			}
			data = append(data, shown)
		}
	}
	return ok(map[string]any{"object": "list", "data": data, "has_more": more})
}

func shownIf(wanted bool, v any) any {
	if !wanted {
		return nil
	}
	return v
}

func listIntents(r request) reply {
	expand := slices.Contains(r.values("expand"), "data.latest_charge")
	return page(r, r.intents, func(in *intent) any {
		if !r.allows("customer", in.Customer) {
			return nil
		}
		return in.view(expand)
	})
}

func listRefunds(r request) reply {
	return page(r, r.refunds, func(v *refund) any { return shownIf(r.allows("payment_intent", v.Intent), v) })
}

func listDisputes(r request) reply {
	return page(r, r.disputes, func(d *dispute) any { return shownIf(r.allows("payment_intent", d.Intent), d) })
}

func (s *Simulator) listEvents(r request) reply {
	types, oldest := r.values("types"), s.now.Add(-eventsKept).Unix()
	if len(types) > 20 {
		return invalid("parameter_invalid", "types", "At most 20 types")
	}
	return page(r, r.events, func(e *event) any {
		return shownIf(e.Created >= oldest && (types == nil || slices.Contains(types, e.Type)), e)
	})
}

func getIntent(r request) reply {
	if in := r.byID[r.id]; in != nil {
		return ok(in.view(slices.Contains(r.values("expand"), "latest_charge")))
	}
	return missing
}

// getMethod takes any name for a bank account with a customer of its own.
func getMethod(r request) reply {
	return ok(map[string]string{"id": r.id, "object": "payment_method", "type": bankAccount, "customer": "cus_" + r.id})
}

var metadataQuery = regexp.MustCompile(`^metadata\['(\w+)'\]:'([^']*)'$`)

func (s *Simulator) searchIntents(r request) reply {
	query := metadataQuery.FindStringSubmatch(r.form.Get("query"))
	if query == nil {
		return invalid("parameter_invalid", "query", "The simulator searches only by one metadata value")
	}
	hits := []*intent{}
	for _, in := range r.intents {
		if in.Metadata[query[1]] == query[2] && s.now.Sub(in.born) >= s.config.Switches.SearchLag {
			hits = append(hits, in)
		}
	}
	return ok(map[string]any{"object": "search_result", "data": hits, "has_more": false})
}
