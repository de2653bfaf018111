package profitstars_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/simulator/profitstars"
)

func TestRequestsAreReadAsASMXReadsThem(t *testing.T) {
	for _, want := range []struct{ old, replacement, reply string }{
		{"Amount>", "amount>", "Data_Not_Valid"},
		{"<Amount>", `<Amount xmlns="">`, "Data_Not_Valid"},
		{"125.40", "125.401", "Data_Not_Valid"},
		{"125.40", "-1", "Data_Not_Valid"},
		{"125.40", "125,40", "unable to read request"},
		{"locationId>", "locationID>", "Error_Not_Subscribed"},
		{">p<", ">" + strings.Repeat("p", 51) + "<", "Data_Not_Valid"},
		{"<Amount>", "<paymentOrigin>WEB</paymentOrigin><Amount>", "unable to read request"},
		{"</Amount>", "", "unable to read request"},
	} {
		v := newVendor(t, "")
		assert.Contains(t, v.call(vault, "SaleFromBankAccount", strings.ReplaceAll(merchant+payment("p", "a"), want.old, want.replacement)), want.reply, want)
		assert.Empty(t, v.Books(), want)
	}

	v := newVendor(t, "")
	for range 2 {
		v.call(vault, "SaleFromBankAccount", merchant+strings.ReplaceAll(payment("p", "a"), "TransactionNumber", "transactionNumber"))
	}
	assert.Len(t, v.Books(), 2, "a misspelt number protects nothing")
	assert.Contains(t, v.call(processing, "SaleFromBankAccount", "").get("faultstring"), "not recognized")
	assert.Equal(t, "true", v.call(reporting, "TestConnection", "").get("TestConnectionResult"))
	assert.Contains(t, newVendor(t, "soap_action=required").sale("p", "a").get("faultstring"), "SOAPAction")
}

func TestStoreKeys(t *testing.T) {
	v := newVendor(t, "lockout_after=2")
	check := func(key string) string {
		return v.call(processing, "TestCredentials", strings.Replace(merchant, ">key<", ">"+key+"<", 1)).get("returnValue")
	}
	v.SetStoreKey(700, "own")
	assert.Equal(t, "Success", check("own"))
	assert.Equal(t, "Error_Unknown", check("key"))
	assert.Contains(t, v.sale("p", "a").get("faultstring"), "AuthenticationException: Invalid credentials")
	assert.Equal(t, "Error_Unknown", check("own"), "locked out")
	v.RefuseCredentials(700, true)
	assert.Equal(t, "Error_Unknown", check("own"))
	v.RefuseCredentials(700, false)
	v.RefuseAllCredentials(true)
	assert.Equal(t, "Error_Unknown", check("own"))
	v.RefuseAllCredentials(false)
	v.SetUnknown(700, 701, true)
	assert.Equal(t, "Error_DoesNotExist", check("own"))
	assert.Equal(t, 5, v.Stats().RefusedSignIns)
	assert.Empty(t, v.Books())
}

func TestTokens(t *testing.T) {
	newKey := func() *ecdsa.PrivateKey {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(t, err)
		return key
	}
	key := newKey()
	v := newVendor(t, "auth=token,token_ttl=10m", func(c *profitstars.Config) { c.ClientKey = key.Public() })
	signIn := func(key *ecdsa.PrivateKey) string {
		signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
		require.NoError(t, err)
		assertion, err := jwt.Signed(signer).Claims(jwt.Claims{
			Issuer: "client", Subject: "client", Audience: jwt.Audience{v.url}, Expiry: jwt.NewNumericDate(start.Add(time.Minute)),
		}).Serialize()
		require.NoError(t, err)
		response, err := http.PostForm(v.url+"/auth/connect/token", url.Values{
			"grant_type": {"client_credentials"}, "client_assertion": {assertion},
			"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
		})
		require.NoError(t, err)
		defer response.Body.Close()
		var granted struct {
			Token string `json:"access_token"`
		}
		require.NoError(t, json.NewDecoder(response.Body).Decode(&granted))
		return granted.Token
	}
	check := func() string {
		return v.call(vault, "TestCredentials", `<storeId>0</storeId><storeKey/><entityId>700</entityId><locationId>701</locationId>`).get("returnValue")
	}

	assert.Contains(t, v.sale("p", "a"), "Invalid credentials")
	assert.Empty(t, signIn(newKey()))
	v.token = signIn(key)
	assert.Equal(t, "Success", check())
	v.pass(10 * time.Minute)
	assert.Equal(t, "Error_Unknown", check())
	assert.Empty(t, signIn(key), "the assertion has expired too")
}

func TestVaulting(t *testing.T) {
	v := newVendor(t, "", func(c *profitstars.Config) { c.OnlyVaulted = true })
	const customer = signedIn + `<customer><CustomerNumber>c1</CustomerNumber></customer>`
	const account = signedIn + `<account><CustomerNumber>c1</CustomerNumber><NameOnAccount>Firm A &amp; Co</NameOnAccount>
		<AccountNumber>000111222</AccountNumber><RoutingNumber>11000015</RoutingNumber><AccountReferenceID>a</AccountReferenceID></account>`

	assert.Equal(t, "Data_Not_Valid", v.sale("p", "a").get("ResponseCode"))
	assert.Equal(t, "Error_DoesNotExist", v.call(vault, "RegisterAccount", account).get("returnValue"))
	for _, want := range []string{"Success", "Error_UniqueConstraint"} {
		assert.Equal(t, want, v.call(vault, "RegisterCustomer", customer).get("returnValue"))
		assert.Equal(t, want, v.call(vault, "RegisterAccount", account).get("returnValue"))
	}
	assert.Contains(t, v.call(vault, "RegisterAccount", strings.Replace(account, "11000015", "11000016", 1)), "RoutingNumber")
	v.sale("p", "a")
	assert.Contains(t, v.lookUp("p"), "<AccountNumber>1222</AccountNumber><NameOnAccount>Firm A &amp; Co<")
}

func TestBadSwitchesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"dup=1": `unknown switch "dup"`, "dup_ttl=soon": "duration", "names=long": "display, enum", "hook_drop=2": "0 to 1",
		"row_cap=-1": "whole number", "tz=Mars": "Mars", "fail=hang": "fail_next", "max_lookback=99999": "banking days",
	} {
		_, err := profitstars.ParseSwitches(text)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParseSwitches(f *testing.F) {
	f.Add("dup_ttl=2s, not_found=fault,hook_drop=0.5,max_lookback=5")
	f.Fuzz(func(t *testing.T, text string) {
		if w, err := profitstars.ParseSwitches(text); err == nil {
			assert.True(t, w.DupTTL >= 0 && w.RowCap >= 0 && w.HookDrop >= 0 && w.HookDrop <= 1)
		}
	})
}

func FuzzEveryRequestGetsXML(f *testing.F) {
	f.Add(vault, envelope("", "SaleFromBankAccount", merchant+payment("p", "acct-R01")))
	f.Add(reporting, envelope("", "GetHistoricalEvents", query(allEvents, allColumns+allYear)))
	f.Fuzz(func(t *testing.T, service, body string) {
		if service != vault && service != reporting {
			service = processing
		}
		request := httptest.NewRequest(http.MethodPost, "/"+service+".asmx", strings.NewReader(body))
		request.Header.Set("Content-Type", "text/xml")
		response := httptest.NewRecorder()
		profitstars.New(profitstars.Config{}).ServeHTTP(response, request)
		require.NoError(t, xml.Unmarshal(response.Body.Bytes(), new(struct{})))
	})
}
