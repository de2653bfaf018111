package ops

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/store"
)

// Timeline is a payment's story, oldest first.
type Timeline []Step

// Step is one thing that happened to one item.
type Step struct {
	store.Entry
	// Subject is the command, event or hint, in a word or two.
	Subject string `json:"subject"`
}

// TimelineOf merges the histories of a payment's items.
func TimelineOf(items []*store.Item) Timeline {
	var steps Timeline
	for _, it := range items {
		entries := append([]store.Entry{{At: it.Created, What: "came from " + it.Source, Detail: contents(it)}}, it.History...)
		if it.Copies > 0 {
			entries = append(entries, store.Entry{At: it.LastCopy, What: "came again", Detail: fmt.Sprintf("duplicates: %d, with no effect", it.Copies)})
		}
		for _, e := range entries {
			steps = append(steps, Step{e, subject(it)})
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return time.Time.Compare(a.At, b.At) })
	return steps
}

func subject(it *store.Item) string {
	kind, name, _ := strings.Cut(it.Name, "#")
	switch {
	case it.Command != nil:
		return string(it.Command.Action)
	case it.Event != nil:
		return name
	}
	return kind
}

func contents(it *store.Item) string {
	switch {
	case it.Command != nil && it.Command.AmountCents != 0:
		return money.Dollars(it.Command.AmountCents) + " for merchant " + it.Command.Merchant
	case it.Event != nil:
		return strings.Join(strings.Fields(it.Event.Code+" "+it.Event.Reason+" "+it.Event.ProcessorRef), " ")
	case len(it.Raw) > 0:
		return "a body of " + Several(len(it.Raw), "byte")
	}
	return ""
}
