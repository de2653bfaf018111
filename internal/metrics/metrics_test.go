package metrics_test

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/metrics"
	"github.com/achrelay/achrelay/internal/resources"
)

func TestAFlushIsOneLineWithinTheFormatsLimits(t *testing.T) {
	var out bytes.Buffer
	r := metrics.New(&out, "live")
	for i := range 250 {
		r.Add(resources.Swept, 2)
		r.Set(resources.Parked, float64(i))
		r.Time(resources.MonolithLatency, 1500*time.Microsecond)
	}
	r.Flush()
	r.Flush()

	var line struct {
		AWS struct {
			Timestamp         int64
			CloudWatchMetrics []struct {
				Namespace  string
				Dimensions [][]string
				Metrics    []resources.Metric
			}
		} `json:"_aws"`
		Stage                          string
		Swept, Parked, MonolithLatency []float64
	}
	require.NoError(t, json.Unmarshal(out.Bytes(), &line))
	assert.Equal(t, 1, bytes.Count(out.Bytes(), []byte("\n")))
	assert.WithinDuration(t, time.Now(), time.UnixMilli(line.AWS.Timestamp), time.Minute)
	assert.Equal(t, []any{"live", []float64{500}, []float64{249}}, []any{line.Stage, line.Swept, line.Parked})
	assert.Len(t, line.MonolithLatency, 100)
	assert.InDelta(t, 1.5, line.MonolithLatency[99], 0)
	directive := line.AWS.CloudWatchMetrics[0]
	assert.Equal(t, [][]string{{"Stage"}}, directive.Dimensions)
	assert.ElementsMatch(t, []resources.Metric{resources.Swept, resources.Parked, resources.MonolithLatency}, directive.Metrics)
}
