package infra_test

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/achrelay/achrelay/internal/sandbox/faults"
)

// request is as much of an SQS or DynamoDB request as IAM and the bill see.
type request struct {
	QueueURL, TableName, IndexName string
	Item, Key                      map[string]map[string]any
	RequestItems                   map[string]struct{ Keys []any }
	Entries                        []any

	UpdateExpression, ConditionExpression string
	ExpressionAttributeNames              map[string]string
}

func readRequest(c faults.Call) (r request) {
	_ = json.Unmarshal(c.Body, &r) // the SDK wrote it
	return r
}

func toAWS(c faults.Call) bool { return c.Link == faults.SQS || c.Link == faults.DynamoDB }

var localPrefix = regexp.MustCompile(`^achrelay-local-\w+`)

// needs names the permission that a call would need on the test stage.
func needs(c faults.Call) permission {
	r := readRequest(c)
	action, target := c.Action, r.TableName
	switch {
	case c.Link == faults.SQS: // IAM knows a batch call by its single form
		action, target = strings.TrimSuffix(action, "Batch"), path.Base(r.QueueURL)
	case r.IndexName != "":
		target += "/index/" + r.IndexName
	case r.RequestItems != nil:
		target = slices.Collect(maps.Keys(r.RequestItems))[0]
	}
	return permission(string(c.Link) + ":" + action + " " + localPrefix.ReplaceAllString(target, "achrelay-test"))
}

var (
	// A word of an expression, with the bracket that shows it to be a function.
	word     = regexp.MustCompile(`[#:]?\w+\(?`)
	keywords = []string{"SET", "ADD", "REMOVE", "AND", "OR", "NOT"}
)

// conditionKeys gives the values that IAM would see for a write.
func (r request) conditionKeys() map[string][]string {
	row := map[string]map[string]any{}
	maps.Copy(row, r.Item)
	maps.Copy(row, r.Key)
	attributes := slices.Concat(slices.Collect(maps.Keys(row)), slices.Collect(maps.Values(r.ExpressionAttributeNames)))
	for _, w := range word.FindAllString(r.UpdateExpression+" "+r.ConditionExpression, -1) {
		if !strings.ContainsAny(w, "#:(") && !slices.Contains(keywords, w) {
			attributes = append(attributes, w)
		}
	}
	partition, _ := row["pk"]["S"].(string)
	return map[string][]string{"dynamodb:LeadingKeys": {partition}, "dynamodb:Attributes": attributes}
}

// meets evaluates the two operators that the roles use, and refuses any other.
func (r request) meets(condition any) bool {
	operators, _ := condition.(map[string]any)
	for operator, keys := range operators {
		for key, patterns := range keys.(map[string]any) {
			values, known := r.conditionKeys()[key]
			for _, value := range values {
				known = known && slices.ContainsFunc(list(patterns), func(pattern any) bool {
					like, _ := path.Match(pattern.(string), value)
					return operator == "ForAllValues:StringLike" && like || operator == "ForAllValues:StringEquals" && pattern == value
				})
			}
			if !known {
				return false
			}
		}
	}
	return true
}
