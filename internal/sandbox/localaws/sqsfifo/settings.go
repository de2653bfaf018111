package sqsfifo

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	arnPrefix            = "arn:aws:sqs:" + Region + ":" + Account + ":"
	maxMessageBytes      = 1 << 20
	maxVisibilitySeconds = 12 * 60 * 60
	maxWaitSeconds       = 20
)

var defaultAttributes = map[string]string{
	"ContentBasedDeduplication":     "false",
	"DeduplicationScope":            "queue",
	"DelaySeconds":                  "0",
	"FifoThroughputLimit":           "perQueue",
	"MaximumMessageSize":            strconv.Itoa(maxMessageBytes),
	"MessageRetentionPeriod":        "345600",
	"ReceiveMessageWaitTimeSeconds": "0",
	"VisibilityTimeout":             "30",
}

// attributeRules says which attributes can be set, and to what.
var attributeRules = map[string]func(string) bool{
	"ContentBasedDeduplication":     oneOf("true", "false"),
	"DeduplicationScope":            oneOf("queue", "messageGroup"),
	"DelaySeconds":                  between(0, 900),
	"FifoQueue":                     oneOf("true"),
	"FifoThroughputLimit":           oneOf("perQueue", "perMessageGroupId"),
	"KmsDataKeyReusePeriodSeconds":  between(60, 86_400),
	"KmsMasterKeyId":                anything,
	"MaximumMessageSize":            between(1024, maxMessageBytes),
	"MessageRetentionPeriod":        between(60, 14*86_400),
	"Policy":                        anything,
	"ReceiveMessageWaitTimeSeconds": between(0, maxWaitSeconds),
	"RedriveAllowPolicy":            anything,
	"RedrivePolicy":                 anything,
	"SqsManagedSseEnabled":          oneOf("true", "false"),
	"VisibilityTimeout":             between(0, maxVisibilitySeconds),
}

func anything(string) bool { return true }

func oneOf(choices ...string) func(string) bool {
	return func(value string) bool { return slices.Contains(choices, value) }
}

func between(lowest, highest int) func(string) bool {
	return func(value string) bool {
		n, err := strconv.Atoi(value)
		return err == nil && lowest <= n && n <= highest
	}
}

// settings is a queue's attributes, and what they mean.
type settings struct {
	attributes map[string]string

	delay, retention, visibility, wait time.Duration
	maxBytes                           int
	dedupByContent, dedupPerGroup      bool
	deadLetterQueue                    string
	maxReceives                        int
}

// settingsFrom checks changes, and applies them to a copy of current.
func (s *Service) settingsFrom(current, changes map[string]string) (settings, error) {
	attributes := maps.Clone(current)
	for name, value := range changes {
		allowed, ok := attributeRules[name]
		if !ok {
			return settings{}, refuse("InvalidAttributeName", "Unknown attribute %s.", name)
		}
		if !allowed(value) {
			return settings{}, refuse("InvalidAttributeValue", "Invalid value %q for the attribute %s.", value, name)
		}
		if attributes[name] = value; value == "" {
			delete(attributes, name)
		}
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(attributes[name]) // Its rule has passed it.
		return n
	}
	set := settings{
		attributes:     attributes,
		delay:          seconds(number("DelaySeconds")),
		retention:      seconds(number("MessageRetentionPeriod")),
		visibility:     seconds(number("VisibilityTimeout")),
		wait:           seconds(number("ReceiveMessageWaitTimeSeconds")),
		maxBytes:       number("MaximumMessageSize"),
		dedupByContent: attributes["ContentBasedDeduplication"] == "true",
		dedupPerGroup:  attributes["DeduplicationScope"] == "messageGroup",
	}
	if attributes["FifoThroughputLimit"] == "perMessageGroupId" && !set.dedupPerGroup {
		return settings{}, refuse("InvalidAttributeValue", "FifoThroughputLimit perMessageGroupId needs DeduplicationScope messageGroup.")
	}
	var err error
	if policy, ok := attributes["RedrivePolicy"]; ok {
		set.deadLetterQueue, set.maxReceives, err = s.parseRedrivePolicy(policy)
	}
	return set, err
}

func (s *Service) parseRedrivePolicy(text string) (queueName string, maxReceives int, err error) {
	policy := struct {
		DeadLetterTargetArn string
		MaxReceiveCount     json.Number // Quoted or not.
	}{MaxReceiveCount: "10"}
	if json.Unmarshal([]byte(text), &policy) != nil || !between(1, 1000)(policy.MaxReceiveCount.String()) {
		return "", 0, invalid("RedrivePolicy must be a JSON object with a maxReceiveCount from 1 to 1000.")
	}
	queueName, ok := strings.CutPrefix(policy.DeadLetterTargetArn, arnPrefix)
	if !ok || s.queues[queueName] == nil {
		return "", 0, invalid("RedrivePolicy names %q, which is not an existing FIFO queue.", policy.DeadLetterTargetArn)
	}
	maxReceives, err = strconv.Atoi(policy.MaxReceiveCount.String())
	return queueName, maxReceives, err
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
