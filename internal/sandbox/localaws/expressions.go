package localaws

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

var (
	namePlaceholder = regexp.MustCompile(`#\w+`)
	bracketedEquals = regexp.MustCompile(`\((#\w+ = :\w+)\)`)
)

// respell rewrites the expressions of a DynamoDB request, keeping their meaning, because kumo
// misreads what the SDK's expression builder writes:
//
//   - It substitutes names as plain text, so #1 corrupts #10.
//   - It misses a clause of an update that follows a newline.
//   - It misses a partition key in brackets, and then evaluates the condition on every item.
//
// A request that cannot be read is left for kumo to refuse.
func respell(request []byte) []byte {
	if !bytes.Contains(request, []byte("Expression")) {
		return request
	}
	decoder := json.NewDecoder(bytes.NewReader(request))
	decoder.UseNumber()
	var fields any
	if decoder.Decode(&fields) != nil {
		return request
	}
	respellWithin(fields)
	respelled, _ := json.Marshal(fields) // What was just decoded can be encoded.
	return respelled
}

func respellWithin(node any) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			respellWithin(child)
		}
	case map[string]any:
		for key, child := range node {
			switch key {
			case "Item", "Key", "Keys", "ExclusiveStartKey", "ExpressionAttributeValues": // The caller's data.
			case "ExpressionAttributeNames":
				node[key] = respellNames(child)
			default:
				if text, ok := child.(string); ok && strings.HasSuffix(key, "Expression") {
					node[key] = respellExpression(key, text)
				}
				respellWithin(child)
			}
		}
	}
}

func respellExpression(field, text string) string {
	if field == "KeyConditionExpression" {
		text = bracketedEquals.ReplaceAllString(text, "$1")
	}
	return namePlaceholder.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), unambiguous)
}

func respellNames(node any) map[string]any {
	names, _ := node.(map[string]any)
	respelled := make(map[string]any, len(names))
	for placeholder, name := range names {
		respelled[unambiguous(placeholder)] = name
	}
	return respelled
}

// unambiguous starts a placeholder with its length, so that none is a prefix of another.
func unambiguous(placeholder string) string {
	return "#" + strconv.Itoa(len(placeholder)) + "_" + strings.TrimPrefix(placeholder, "#")
}
