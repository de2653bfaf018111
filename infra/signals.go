package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"

	"github.com/achrelay/achrelay/internal/resources"
)

// A signal is a metric of any stage, and how to sum a period of it up.
type signal struct {
	label, namespace, name, statistic string
	dimension                         string
	// subject gives the dimension's value in a stage.
	subject func(*Relay) *string
}

// The SQS metrics in use.
const (
	waiting = "ApproximateNumberOfMessagesVisible"
	oldest  = "ApproximateAgeOfOldestMessage"
)

// emitted is one of the relay's own metrics.
func emitted(m resources.Metric, statistic string) signal {
	return signal{m.Name, resources.MetricNamespace, m.Name, statistic, resources.MetricDimension, func(r *Relay) *string { return &r.stage.Name }}
}

func total(m resources.Metric) signal { return emitted(m, "Sum") }
func peak(m resources.Metric) signal  { return emitted(m, "Maximum") }

func queued(q resources.Queue, name string) signal {
	return signal{string(q), "AWS/SQS", name, "Maximum", "QueueName", func(r *Relay) *string { return new(q.Name(r.stage.Prefix())) }}
}

func deadLetters(q resources.Queue) signal {
	s := queued(q, waiting)
	s.label, s.subject = "dead "+string(q), func(r *Relay) *string { return new(resources.DeadLetter(q.Name(r.stage.Prefix()))) }
	return s
}

func lambda(p part, name string) signal {
	return signal{p.name + " " + name, "AWS/Lambda", name, "Sum", "FunctionName", func(r *Relay) *string { return r.name(p.name) }}
}

func tableEvents(name string) signal {
	return signal{"table " + name, "AWS/DynamoDB", name, "Sum", "TableName", func(r *Relay) *string { return new(r.stage.Prefix()) }}
}

// at is the same signal at a percentile.
func (s signal) at(percentile string) signal {
	s.label, s.statistic = percentile, percentile
	return s
}

func (r *Relay) metric(s signal, period time.Duration) awscloudwatch.Metric {
	return awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
		Namespace: &s.namespace, MetricName: &s.name, Statistic: &s.statistic, Period: duration(period),
		DimensionsMap: &map[string]*string{s.dimension: s.subject(r)},
	})
}
