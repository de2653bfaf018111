package sqsfifo

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

var queueName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,75}\.fifo$`)

type nameRequest struct {
	QueueName  string
	Attributes map[string]string
}

type listRequest struct {
	QueueNamePrefix, NextToken string
	MaxResults                 *int
}

type attributesRequest struct {
	queueRequest
	AttributeNames []string
	Attributes     map[string]string
}

func urlOf(r *http.Request, name string) string {
	return "http://" + r.Host + "/" + Account + "/" + name
}

func (s *Service) createQueue(r *http.Request, in nameRequest) (any, error) {
	if !queueName.MatchString(in.QueueName) || in.Attributes["FifoQueue"] != "true" {
		return nil, invalid("The stand-in has only FIFO queues: set FifoQueue to true, and use a name of " +
			"1 to 75 letters, digits, hyphens or underscores followed by .fifo.")
	}
	set, err := s.settingsFrom(defaultAttributes, in.Attributes)
	if err != nil {
		return nil, err
	}
	if s.queues[in.QueueName] == nil {
		s.queues[in.QueueName] = newQueue(in.QueueName, set, s.opts.Now())
	}
	for name, value := range in.Attributes {
		if s.queues[in.QueueName].attributes[name] != value {
			return nil, refuse("QueueNameExists", "The queue already exists with another value for %s.", name)
		}
	}
	return object{"QueueUrl": urlOf(r, in.QueueName)}, nil
}

func (s *Service) getQueueURL(r *http.Request, in nameRequest) (any, error) {
	q, err := s.queue(in.QueueName)
	if err != nil {
		return nil, err
	}
	return object{"QueueUrl": urlOf(r, q.name)}, nil
}

func (s *Service) listQueues(r *http.Request, in listRequest) (any, error) {
	if err := within("MaxResults", in.MaxResults, 1, 1000); err != nil {
		return nil, err
	}
	reply, urls := object{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(s.queues)) {
		if !strings.HasPrefix(name, in.QueueNamePrefix) || name < in.NextToken {
			continue
		}
		if in.MaxResults != nil && len(urls) == *in.MaxResults {
			reply["NextToken"] = name
			break
		}
		urls = append(urls, urlOf(r, name))
	}
	reply["QueueUrls"] = urls
	return reply, nil
}

func (s *Service) deleteQueue(q *queue, _ queueRequest) (any, error) {
	delete(s.queues, q.name)
	return object{}, nil
}

func (*Service) purgeQueue(q *queue, _ queueRequest) (any, error) {
	q.empty()
	return object{}, nil
}

func (s *Service) setQueueAttributes(q *queue, in attributesRequest) (any, error) {
	set, err := s.settingsFrom(q.attributes, in.Attributes)
	if err != nil {
		return nil, err
	}
	if set.deadLetterQueue == q.name {
		return nil, invalid("RedrivePolicy must name another queue.")
	}
	q.settings, q.modifiedAt = set, q.now
	return object{}, nil
}

func (*Service) getQueueAttributes(q *queue, in attributesRequest) (any, error) {
	undelayed := sort.Search(len(q.backlog), func(i int) bool { return q.delayed(q.backlog[i]) })
	all := map[string]string{
		"ApproximateNumberOfMessages":           strconv.Itoa(q.scanned.Len() - q.hidden.Len() + undelayed),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(q.hidden.Len()),
		"ApproximateNumberOfMessagesDelayed":    strconv.Itoa(len(q.backlog) - undelayed),
		"CreatedTimestamp":                      strconv.FormatInt(q.createdAt.Unix(), 10),
		"LastModifiedTimestamp":                 strconv.FormatInt(q.modifiedAt.Unix(), 10),
		"QueueArn":                              q.arn(),
	}
	maps.Copy(all, q.attributes)
	for _, name := range in.AttributeNames {
		if name != "All" && all[name] == "" && attributeRules[name] == nil {
			return nil, refuse("InvalidAttributeName", "Unknown attribute %s.", name)
		}
	}
	return object{"Attributes": pick(all, in.AttributeNames)}, nil
}

// pick returns the entries that are asked for by name, by "prefix.*", or by "All" or ".*".
func pick[V any](all map[string]V, names []string) map[string]V {
	picked := maps.Clone(all)
	maps.DeleteFunc(picked, func(key string, _ V) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			prefix, wild := strings.CutSuffix(name, ".*")
			return name == key || name == "All" || wild && strings.HasPrefix(key, prefix)
		})
	})
	return picked
}
