package sqsfifo

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func filled(n int, groupOf func(int) string) *queue {
	q := newQueue("q.fifo", settings{retention: time.Hour}, time.Unix(1, 0))
	for i := range n {
		q.push(&message{content: content{MessageGroupID: groupOf(i)}})
	}
	return q
}

func oneGroup(int) string { return "huge" }

func TestOneHugeGroupStarvesTheRest(t *testing.T) {
	q := filled(scanDepth, oneGroup)
	q.push(&message{content: content{MessageGroupID: "small"}})
	first := q.take(1, time.Minute, nil)
	assert.Empty(t, q.take(1, time.Minute, nil))

	q.remove(first[0])
	assert.Equal(t, "huge", q.take(1, time.Minute, nil)[0].MessageGroupID)
	assert.Equal(t, "small", q.take(1, time.Minute, nil)[0].MessageGroupID)
}

func TestInFlightIsCappedAndRetentionReachesTheBacklog(t *testing.T) {
	q := filled(scanDepth+5, strconv.Itoa)
	assert.Len(t, q.take(2*scanDepth, 2*time.Hour, nil), scanDepth)

	q.advance(q.now.Add(time.Hour))
	assert.Zero(t, len(q.backlog)+len(q.groups)+q.scanned.Len()+q.ready.Len()+q.hidden.Len())
}

// BenchmarkQueue is the cost of a push, a take and a remove at a steady depth.
func BenchmarkQueue(b *testing.B) {
	for shape, groupOf := range map[string]func(int) string{"many groups": strconv.Itoa, "one group": oneGroup} {
		for _, depth := range []int{1000, 250_000} {
			b.Run(shape+"/"+strconv.Itoa(depth), func(b *testing.B) {
				q := filled(depth, groupOf)
				for i := depth; b.Loop(); i++ {
					q.push(&message{content: content{MessageGroupID: groupOf(i)}})
					q.remove(q.take(1, time.Minute, nil)[0])
				}
			})
		}
	}
}

func FuzzRequests(f *testing.F) {
	for name := range actions {
		f.Add(name, `{"QueueUrl":"q.fifo","ReceiptHandle":"q.fifo/x/1/1","Entries":[{"Id":"1","MessageBody":"x"},null]}`)
	}
	f.Fuzz(func(t *testing.T, name, body string) {
		s := New(Options{})
		s.Close() // So that no poll waits.
		post := func(name, body string) *httptest.ResponseRecorder {
			r, w := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
			r.Header.Set("X-Amz-Target", "AmazonSQS."+name)
			s.ServeHTTP(w, r)
			return w
		}
		require.Equal(t, http.StatusOK, post("CreateQueue", `{"QueueName":"q.fifo","Attributes":{"FifoQueue":"true"}}`).Code)
		assert.NotEqual(t, "InternalError;Sender", post(name, body).Header().Get("X-Amzn-Query-Error"))
	})
}
