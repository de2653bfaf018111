package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"

	"github.com/achrelay/achrelay/internal/resources"
)

type panel struct {
	title   string
	signals []signal
}

// The dashboard answers "us, the processor or the monolith?" with a row for each.
var rows = []struct {
	heading string
	panels  []panel
}{
	{"## Is money flowing?\nThe queue that ages says where to look: commands wait for the processor, and events for the monolith.", []panel{
		{"Finished each minute", []signal{total(resources.CommandsDone), total(resources.WebhooksAccepted), total(resources.EventsDelivered)}},
		{"Messages waiting", []signal{queued(resources.Commands, waiting), queued(resources.Events, waiting)}},
		{"Oldest message, in seconds", []signal{queued(resources.Commands, oldest), queued(resources.Events, oldest)}},
		{"Parked for a person", []signal{peak(resources.Parked)}},
	}},
	{"## Is it the processor?\nYes, if its calls fail or slow down, or a merchant is held.", []panel{
		{"Processor latency, in ms", []signal{peak(resources.ProcessorLatency).at("p50"), peak(resources.ProcessorLatency).at("p99")}},
		{"Failed calls and refused signatures", []signal{total(resources.ProcessorFailures), total(resources.SignatureFailures)}},
		{"Stopped or held", []signal{peak(resources.SubmissionStopped), peak(resources.HeldMerchants)}},
		{"Oldest report cursor, in seconds", []signal{peak(resources.OldestCursor)}},
	}},
	{"## Is it the monolith?\nYes, if its calls fail or slow down. The relay then lowers its limit, or stops.", []panel{
		{"Monolith latency, in ms", []signal{peak(resources.MonolithLatency).at("p50"), peak(resources.MonolithLatency).at("p99")}},
		{"Failed calls", []signal{total(resources.MonolithFailures)}},
		{"Stopped", []signal{peak(resources.SettlementStopped)}},
		{"Calls that a task may have open", []signal{emitted(resources.MonolithLimit, "Minimum")}},
	}},
	{"## Is it us?\nYes, if these show errors, or a worker is stopped or silent while no call above fails.", []panel{
		{"Errors", []signal{lambda(webhook, "Errors"), lambda(sweeper, "Errors"), lambda(reconciler, "Errors"), total(resources.WebhookFailures)}},
		{"Throttles", []signal{lambda(webhook, "Throttles"), lambda(sweeper, "Throttles"), tableEvents("ReadThrottleEvents"), tableEvents("WriteThrottleEvents")}},
		{"Worker reports: two a minute from each task", []signal{emitted(resources.SubmissionStopped, "SampleCount"), emitted(resources.SettlementStopped, "SampleCount")}},
		{"Sent again, and dead letters", []signal{total(resources.Swept), deadLetters(resources.Commands), deadLetters(resources.Events)}},
	}},
}

const dashboardWidth = 24.0

func (r *Relay) addDashboard(alarms []alarmRef) {
	dashboard := awscloudwatch.NewDashboard(r.Construct, new("Dashboard"), &awscloudwatch.DashboardProps{DashboardName: new(r.stage.Prefix())})
	dashboard.AddWidgets(awscloudwatch.NewAlarmStatusWidget(&awscloudwatch.AlarmStatusWidgetProps{
		Title: new("Alarms"), Alarms: &alarms, Width: new(dashboardWidth), Height: new(4.0),
	}))
	for _, row := range rows {
		dashboard.AddWidgets(awscloudwatch.NewTextWidget(&awscloudwatch.TextWidgetProps{Markdown: &row.heading, Width: new(dashboardWidth), Height: new(2.0)}))
		var graphs []awscloudwatch.IWidget
		for _, p := range row.panels {
			graphs = append(graphs, r.graph(p, dashboardWidth/float64(len(row.panels))))
		}
		dashboard.AddWidgets(graphs...)
	}
}

func (r *Relay) graph(p panel, width float64) awscloudwatch.IWidget {
	var lines []awscloudwatch.IMetric
	for _, s := range p.signals {
		lines = append(lines, r.metric(s, time.Minute).With(&awscloudwatch.MetricOptions{Label: &s.label}))
	}
	return awscloudwatch.NewGraphWidget(&awscloudwatch.GraphWidgetProps{
		Title: &p.title, Left: &lines, Width: &width, LeftYAxis: &awscloudwatch.YAxisProps{Min: new(0.0), ShowUnits: new(false)},
	})
}
