package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatchactions"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssnssubscriptions"
	"github.com/aws/aws-cdk-go/awscdk/v2/interfaces/interfacesawscloudwatch"

	"github.com/achrelay/achrelay/internal/resources"
)

// An alarm rings when its signal is at the threshold or above in each of some
// periods. Its name is a heading of docs/alarms.md.
type alarm struct {
	name      string
	signal    signal
	threshold float64
	periods   int
	period    time.Duration
	silence   awscloudwatch.TreatMissingData
	means     string
}

// What no data means.
const (
	fine = awscloudwatch.TreatMissingData_NOT_BREACHING
	bad  = awscloudwatch.TreatMissingData_BREACHING
	// A gauge that the sweeper stops reporting has not been mended.
	unchanged = awscloudwatch.TreatMissingData_IGNORE
)

// The reconciler's throttles have no alarm: every run that meets a long one is throttled.
var alarms = []alarm{
	{"parked", peak(resources.Parked), 1, 1, 5 * time.Minute, unchanged, "Work is parked, and waits for a person."},
	{"commands-dead", deadLetters(resources.Commands), 1, 5, time.Minute, fine, "Dead commands are not being moved to the parked list."},
	{"events-dead", deadLetters(resources.Events), 1, 5, time.Minute, fine, "Dead events are not being moved to the parked list."},
	{"commands-age", queued(resources.Commands, oldest), 900, 3, time.Minute, fine, "A command has waited 15 minutes."},
	{"events-age", queued(resources.Events, oldest), 900, 3, time.Minute, fine, "An event has waited 15 minutes."},
	{"submission-stopped", peak(resources.SubmissionStopped), 1, 5, time.Minute, bad, "Submission waits for the processor or AWS, or has no task."},
	{"settlement-stopped", peak(resources.SettlementStopped), 1, 5, time.Minute, bad, "Settlement waits for the monolith or AWS, or has no task."},
	{"merchant-held", peak(resources.HeldMerchants), 1, 1, 5 * time.Minute, unchanged, "The processor denies a merchant's calls."},
	// merchant-held stays in alarm while one is held, and so cannot tell of a second.
	{"merchant-newly-held", total(resources.NewlyHeld), 1, 1, time.Minute, fine, "The processor has begun to deny a merchant's calls."},
	{"return-rate", peak(resources.ReturnRateWarnings), 1, 1, 15 * time.Minute, unchanged, "A merchant's returns are near or past one of Nacha's limits."},
	{"processor-failing", total(resources.ProcessorFailures), 1, 3, 20 * time.Minute, fine, "Calls to the processor have kept failing for an hour."},
	{"monolith-failing", total(resources.MonolithFailures), 1, 3, 5 * time.Minute, fine, "Calls to the monolith have kept failing for 15 minutes."},
	{"signature-failures", total(resources.SignatureFailures), 5, 1, 15 * time.Minute, fine, "Webhooks are refused for their signatures."},
	{"webhook-failures", total(resources.WebhookFailures), 1, 1, 5 * time.Minute, fine, "A webhook could not be stored, and was answered 503."},
	{"webhook-errors", lambda(webhook, "Errors"), 1, 1, 5 * time.Minute, fine, "The webhook Lambda crashed or could not start."},
	{"webhook-throttles", lambda(webhook, "Throttles"), 1, 1, 5 * time.Minute, fine, "Lambda turned webhooks away with 429."},
	{"sweeper-errors", lambda(sweeper, "Errors"), 3, 1, 10 * time.Minute, fine, "The sweeper keeps failing, so retries are late."},
	{"sweeper-throttles", lambda(sweeper, "Throttles"), 3, 1, 10 * time.Minute, fine, "Lambda keeps refusing to run the sweeper."},
	{"reconciler-errors", lambda(reconciler, "Errors"), 2, 1, 30 * time.Minute, fine, "The reconciler keeps failing."},
	{"cursor-age", peak(resources.OldestCursor), 3 * 3600, 2, 5 * time.Minute, bad, "A merchant's reports are 3 hours behind, or the sweeper does not run."},
	{"report-gap", total(resources.ReportGaps), 1, 1, 15 * time.Minute, fine, "No report covered a window, so payments were looked up one by one."},
}

type alarmRef = interfacesawscloudwatch.IAlarmRef

func (r *Relay) addAlarms() (made []alarmRef) {
	notify := awscloudwatchactions.NewSnsAction(r.addTopic())
	for _, a := range alarms {
		alarm := awscloudwatch.NewAlarm(r.Construct, new(title(a.name)+"Alarm"), &awscloudwatch.AlarmProps{
			AlarmName:          r.name(a.name),
			AlarmDescription:   new(a.means + " Runbook: " + r.stage.Alarms.RunbookURL + "#" + a.name),
			Metric:             r.metric(a.signal, a.period),
			ComparisonOperator: awscloudwatch.ComparisonOperator_GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
			Threshold:          &a.threshold,
			EvaluationPeriods:  new(float64(a.periods)),
			TreatMissingData:   a.silence,
		})
		alarm.AddAlarmAction(notify)
		alarm.AddOkAction(notify)
		if a.silence == bad { // or the first deploy would ring it
			alarm.Node().AddDependency(r.running...)
		}
		made = append(made, alarm)
	}
	return made
}

func (r *Relay) addTopic() awssns.Topic {
	topic := awssns.NewTopic(r.Construct, new("Alarms"), &awssns.TopicProps{TopicName: r.name("alarms"), EnforceSSL: new(true)})
	// EnforceSSL replaces the default policy, which is what lets alarms publish.
	publish := allow(topic.TopicArn(), "sns", "Publish")
	publish.AddServicePrincipal(new("cloudwatch.amazonaws.com"), nil)
	publish.AddSourceAccountCondition(r.stack.Account())
	topic.AddToResourcePolicy(publish)
	for _, email := range r.stage.Alarms.Emails {
		topic.AddSubscription(awssnssubscriptions.NewEmailSubscription(&email, nil))
	}
	r.AlarmTopic = topic
	r.output("AlarmTopicArn", "Subscribe your pager to this", topic.TopicArn())
	return topic
}
