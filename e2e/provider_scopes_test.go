package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/auth"
)

// workingScopes names the scopes that work for a client, or else says why its token is refused.
func workingScopes(client *apptest.Client, bystander *apptest.Person) string {
	reply := client.Try(`{ __typename }`)
	if reply.Code() != "" {
		return reply.Message()
	}
	var scopes []string
	if client.Try(`mutation($id: ID!) { setUserSuspended(id: $id, suspended: false) { subjectId } }`, V{"id": bystander.ID}).Code() == "" {
		scopes = append(scopes, "admin")
	}
	if client.Try(apptest.RecordBills, V{"bills": []V{}}).Code() == "" {
		scopes = append(scopes, "bills:write")
	}
	if reply.Get("extensions.cost").Exists() {
		scopes = append(scopes, "diagnostics")
	}
	return strings.Join(scopes, " ")
}

func TestWhoHoldsAScope(t *testing.T) {
	app := apptest.Start(t)
	app.StopWorkers()
	bystander := app.SignUp("bystander")
	const all = "admin bills:write diagnostics"

	t.Run("by each provider's tokens", func(t *testing.T) {
		private, err := rsa.GenerateKey(rand.Reader, 2048)
		require.NoError(t, err)
		idp, key := newProvider(t), signingKey{"1", jose.RS256, private}
		idp.Publish(key.Public())
		const (
			api       = "https://api.example.com"
			entraAPI  = "6e74172b-be56-4843-9ff4-e66a39bb12e3"
			notAccess = "the token is not an access token"
			elsewhere = "the token is for another audience"
		)
		roles := func(names ...string) V { return V{"roles": names} }
		type token struct {
			claims V
			scopes string
		}
		for name, provider := range map[string]struct {
			audience, claims, prefix string
			tokens                   []token
		}{
			"no claim is named": {"refract", "", "", []token{
				{V{"scope": all, "scp": all, "permissions": strings.Fields(all), "roles": strings.Fields(all)}, ""},
				{V{"aud": nil, "client_id": "refract"}, "the token needs exp, and from a provider also iss and aud"},
			}},
			"Auth0": {api, "permissions, https://example.com/app.roles", "", []token{
				{V{"sub": "auth0|64f1", "aud": []string{api, idp.Issuer + "userinfo"}, "azp": "spa", "scope": "openid " + all, "permissions": []string{}}, ""},
				{V{"sub": "auth0|64f2", "aud": api, "scope": "openid", "permissions": []string{"admin", "diagnostics"}}, "admin diagnostics"},
				{V{"sub": "m2m@clients", "aud": api, "gty": "client-credentials", "scope": "bills:write", "permissions": []string{"bills:write"}}, "bills:write"},
				{V{"aud": api, "https://example.com/app.roles": "admin"}, "admin"},
				{V{"aud": api, "https://example.com/app": roles("admin")}, "admin"},
				{V{"aud": api, "https://example.com/app.roles": "not admin", "permissions": []any{"not admin", 1, nil}}, ""},
			}},
			"Cognito": {"web,machine", "cognito:groups,scope", "refract/", []token{
				{V{"aud": nil, "token_use": "access", "client_id": "web", "scope": "aws.cognito.signin.user.admin", "cognito:groups": []string{"admin"}}, ""},
				{V{"aud": nil, "token_use": "access", "client_id": "web", "scope": "openid", "cognito:groups": []string{"refract/admin"}}, "admin"},
				{V{"sub": "machine", "aud": nil, "token_use": "access", "client_id": "machine", "scope": "other/admin refract/bills:write"}, "bills:write"},
				{V{"aud": nil, "token_use": "access", "client_id": "stranger"}, elsewhere},
				{V{"aud": "https://other.example.com", "token_use": "access", "client_id": "web"}, elsewhere},
				{V{"aud": "web", "token_use": "id", "cognito:groups": []string{"refract/admin"}}, notAccess},
			}},
			"Entra": {entraAPI, "roles", "", []token{
				{V{"aud": entraAPI, "ver": "2.0", "scp": "access_as_user " + all}, ""},
				{V{"aud": entraAPI, "ver": "2.0", "scp": "access_as_user", "roles": []string{"admin"}}, "admin"},
				{V{"aud": entraAPI, "ver": "2.0", "idtyp": "app", "roles": []string{"bills:write"}}, "bills:write"},
			}},
			"Keycloak, by a client's roles": {"refract", "resource_access.refract.roles", "", []token{
				{V{"typ": "Bearer", "scope": all, "realm_access": roles("admin"), "resource_access": V{"account": roles("admin")}}, ""},
				{V{"typ": "Bearer", "resource_access": V{"refract": roles("admin", "bills:write", "diagnostics")}}, all},
				{V{"typ": "ID", "aud": "refract"}, notAccess},
				{V{"typ": "Logout", "aud": "refract"}, notAccess},
			}},
			"Keycloak, by the realm's roles": {"refract", "realm_access.roles", "refract-", []token{
				{V{"typ": "Bearer", "realm_access": roles("offline_access", "admin", "refract-bills:write")}, "bills:write"},
				{V{"typ": "Bearer", "realm_access": "refract-admin"}, ""},
			}},
		} {
			server, stop := app.ServeUntil(apptest.Option{
				"TOKEN_ISSUER": idp.Issuer, "TOKEN_AUDIENCE": provider.audience, "TOKEN_SCOPE_CLAIMS": provider.claims, "TOKEN_SCOPE_PREFIX": provider.prefix,
			})
			client := app.Anonymous().At(server)
			client.Token = idp.Sign(key, provider.tokens[0].claims)
			app.Eventually("the keys are known", func() bool { return client.Try(`{ __typename }`).Code() != apptest.Unavailable })
			for _, token := range provider.tokens {
				client.Token = idp.Sign(key, token.claims)
				assert.Equal(t, token.scopes, workingScopes(client, bystander), "%s: %v", name, token.claims)
			}
			assert.Equal(t, "admin", workingScopes(app.Admin().At(server), bystander), "the shared secret's tokens are read as ever")
			stop()
		}
	})

	t.Run("not a suspended person", func(t *testing.T) {
		eve := app.SignUp("eve")
		powerful := app.Caller("eve", auth.Admin, auth.BillsWrite, auth.Diagnostics)
		hidden, shown := bystander.Post("for followers", V{"visibility": "FOLLOWERS"}), bystander.Post("for all")
		require.Equal(t, all, workingScopes(powerful, bystander))
		require.True(t, powerful.Sees(hidden))

		app.Admin().Suspend(eve, true)
		require.Equal(t, "diagnostics", workingScopes(powerful, bystander))
		require.False(t, powerful.Sees(hidden))
		require.Equal(t, "this account is suspended", powerful.Try(apptest.RecordBills, V{"bills": []V{}}).Message())
		require.Equal(t, "FORBIDDEN", powerful.Try(`mutation($id: ID!) { setPostTakenDown(id: $id, takenDown: true) { subjectId } }`, V{"id": shown}).Code())
		eve.DeleteAccount()
		require.Equal(t, "diagnostics", workingScopes(powerful, bystander), "deleting the account is no way out")
		app.Admin().Suspend(eve, false)
		require.Equal(t, all, workingScopes(powerful, bystander))
	})
}
