package submission_test

import (
	"encoding/json"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
)

// The public Lambda's role can write every attribute of a row but its seal.
func TestARowWithNoSealMovesNoMoney(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	var ids []string
	for _, sealed := range []bool{false, true} {
		for _, raw := range []bool{false, true} {
			c := rig.NewDebit("acct-slow")
			c.SECCode = "WEB"
			it := r.Store.NewItem(resources.Commands, "", journal(c.PaymentID))
			if it.Command, it.Due = &c, r.Clock.Now(); raw {
				it.Name, it.Command = "dead_letter#0", nil
				it.Raw, _ = json.Marshal(c)
			}
			_, err := r.Store.Create(t.Context(), it)
			require.NoError(t, err)
			if ids = append(ids, c.PaymentID); sealed {
				continue
			}
			_, err = dynamodb.NewFromConfig(r.Host.AWS).UpdateItem(t.Context(), &dynamodb.UpdateItemInput{
				TableName: &r.Host.Table, UpdateExpression: new("REMOVE sealed"), Key: map[string]types.AttributeValue{
					"pk": &types.AttributeValueMemberS{Value: "payment#" + it.Payment}, "sk": &types.AttributeValueMemberS{Value: it.Name},
				},
			})
			require.NoError(t, err)
		}
	}
	r.Run(sandbox.Submission, sandbox.Settlement, sandbox.Sweeper)
	r.AwaitEvent(ids[2], "submitted")
	r.AwaitEvent(ids[3], "submitted")
	assert.Len(t, r.Processor.Books(), 2)
}
