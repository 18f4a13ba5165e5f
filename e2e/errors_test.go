package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/text"
)

// refusal is an operation, and the code and field that it must be refused with.
type refusal struct{ operation, code, field string }

// expectRefusals also checks that none of them wrote anything.
func expectRefusals(app *apptest.App, client *apptest.Client, refusals []refusal) {
	app.T.Helper()
	app.Settle()
	before := len(app.History())
	for _, want := range refusals {
		reply := client.Try(want.operation)
		shown := text.Start(want.operation, 150)
		assert.Equal(app.T, []string{want.code, want.field}, []string{reply.Code(), reply.Field()}, "%s\n%s", shown, reply.Get("errors.0.message"))
		assert.Len(app.T, reply.Get("errors.0.extensions.traceId").Str, 32, shown)
		assert.Equal(app.T, "false", reply.Get("errors.0.extensions.retryable").Raw, shown)
	}
	require.Len(app.T, app.History(), before)
}

func change(field string) string { return "mutation { " + field + " { __typename } }" }

func long(characters int) string { return `"` + strings.Repeat("字", characters) + `"` }

func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ben.PostAs(1, "post_1, which is not Ana's")
	ana.OpenShop("UTC")
	var folder string
	for i := range 100 {
		folder = ana.NewFolder(fmt.Sprint("folder ", i))
	}
	app.CatchUp()
	cursor := func(person *apptest.Person, query string, variables ...V) string {
		return `"` + person.Do(query, variables...).Get("pageInfo.endCursor").Str + `"`
	}
	const bad, ofShop = "BAD_USER_INPUT", `{ merchant(id: "merchant_1") { %s { __typename } } }`
	expectRefusals(app, ana.Client, []refusal{
		{`{ feed(first: 0) { __typename } }`, bad, "first"},
		{`{ inbox(first: 101) { __typename } }`, bad, "first"},
		{`{ feed(after: "garbage") { __typename } }`, "BAD_CURSOR", "after"},
		{`{ feed(after: ` + cursor(ben, apptest.FeedQuery) + `) { __typename } }`, "BAD_CURSOR", "after"},
		{`{ inbox(after: ` + cursor(ana, apptest.FavoritesQuery) + `) { __typename } }`, "BAD_CURSOR", "after"},
		{`{ searchPosts(query: "b", after: ` + cursor(ana, apptest.SearchQuery, V{"query": "a"}) + `) { __typename } }`, "BAD_CURSOR", "after"},
		{`{ newPostCount(since: "") }`, "BAD_CURSOR", "since"},
		{change(`markAllNotificationsRead(upTo: "x")`), "BAD_CURSOR", "upTo"},
		{`{ searchPosts(query: " ") { __typename } }`, bad, "query"},
		{`{ searchUsers(query: ` + long(201) + `) { __typename } }`, bad, "query"},
		{`{ nodes(ids: [` + strings.Repeat(`"post_1" `, 101) + `]) { id } }`, bad, "ids"},

		{change(`createPost(input: {text: ` + long(5001) + `})`), bad, "text"},
		{change(`createPost(input: {text: "a\u0000b"})`), bad, "text"},
		{change(`createPost(input: {text: " "})`), bad, "text"},
		{change(`createPost(input: {text: "a"}, idempotencyKey: ` + long(201) + `)`), bad, "idempotencyKey"},
		{change(`createPost(input: {text: "a", media: {kind: IMAGE, url: "javascript:alert(1)"}})`), bad, "media"},
		{change(`createPost(input: {text: "a", media: {kind: IMAGE, url: "http://example.com", width: 0}})`), bad, "media"},
		{change(`createPost(input: {text: "a", media: {kind: IMAGE, url: "http://example.com", altText: ` + long(1001) + `}})`), bad, "altText"},
		{change(`createPost(input: {text: "a", media: [` + strings.Repeat(`{kind: IMAGE, url: "http://example.com"}`, 10) + `]})`), bad, "media"},
		{change(`updateProfile(input: {handle: "no spaces"})`), bad, "handle"},
		{change(`updateProfile(input: {handle: "BEN"})`), "CONFLICT", "handle"},
		{change(`updateProfile(input: {displayName: ` + long(51) + `})`), bad, "displayName"},
		{change(`updateProfile(input: {bio: ` + long(501) + `})`), bad, "bio"},
		{change(`updateProfile(input: {avatarUrl: "ftp://example.com"})`), bad, "avatarUrl"},
		{change(`setFollowing(userId: "` + ana.ID + `", following: true)`), bad, "userId"},
		{change(`createReply(input: {parentId: "post_1", text: ` + long(5001) + `})`), bad, "text"},
		{change(`createPost(input: {text: "a", visibility: COMMUNITY})`), bad, "visibility"},
		{change(`createPost(input: {text: "a", visibility: PUBLIC, communityId: "community_1"})`), bad, "visibility"},
		{change(`createPost(input: {text: "a", communityId: "community_99"})`), "NOT_FOUND", "communityId"},
		{change(`createCommunity(input: {slug: "` + strings.Repeat("a", 51) + `", name: "a"})`), bad, "slug"},
		{change(`createCommunity(input: {slug: "a", name: ` + long(101) + `})`), bad, "name"},
		{change(`createCommunity(input: {slug: "a", name: "a", description: ` + long(1001) + `})`), bad, "description"},
		{change(`createFavoriteFolder(name: ` + long(51) + `)`), bad, "name"},
		{change(`createFavoriteFolder(name: "one too many")`), bad, "name"},
		{change(`renameFavoriteFolder(id: "` + folder + `", name: "FOLDER 2")`), "CONFLICT", "name"},
		{change(`removeFromHistory(postIds: [` + strings.Repeat(`"post_1" `, 101) + `])`), bad, "postIds"},
		{change(`markNotificationsRead(ids: [` + strings.Repeat(`"notification_1" `, 101) + `])`), bad, "ids"},
		{`{ searchPosts(query: "-only") { __typename } }`, bad, "query"},
		{`{ history(from: "2026-01-02T00:00:00Z", to: "2026-01-01T00:00:00Z") { __typename } }`, bad, "to"},
		{`{ post(id: "post_1") { replies(first: 0) { __typename } } }`, bad, "first"},
		{change(`createMerchant(input: {name: "a", timeZone: "Mars/Olympus"})`), bad, "timeZone"},
		{change(`createMerchant(input: {name: ` + long(101) + `})`), bad, "name"},

		{change(`setFollowing(userId: "user_99", following: true)`), "NOT_FOUND", "userId"},
		{change(`setBlocked(userId: "post_1", blocked: true)`), "NOT_FOUND", "userId"},
		{change(`setMuted(userId: "user_99", muted: true)`), "NOT_FOUND", "userId"},
		{change(`answerFollowRequest(userId: "` + ben.ID + `", accept: true)`), "NOT_FOUND", "userId"},
		{change(`setLiked(postId: "post_99", liked: true)`), "NOT_FOUND", "postId"},
		{change(`addFavorite(postId: "nonsense")`), "NOT_FOUND", "postId"},
		{change(`publishPost(id: "post_99")`), "NOT_FOUND", "id"},
		{change(`markNotificationsRead(ids: ["notification_99"])`), "NOT_FOUND", "ids"},
		{change(`setMerchantMember(merchantId: "merchant_1", userId: "user_99", role: VIEWER)`), "NOT_FOUND", "userId"},
		{change(`updatePost(input: {id: "post_1", text: "mine now"})`), "FORBIDDEN", ""},
		{change(`recordBills(bills: [])`), "FORBIDDEN", ""},

		{fmt.Sprintf(ofShop, `bills(filter: {minGross: "1"})`), bad, "currency"},
		{fmt.Sprintf(ofShop, `bills(filter: {currency: "USD", maxGross: "1.005"})`), bad, "maxGross"},
		{fmt.Sprintf(ofShop, `bills(filter: {currency: "USD", maxGross: 1.5})`), bad, "maxGross"},
		{fmt.Sprintf(ofShop, `bills(filter: {from: "yesterday"})`), bad, "from"},
		{fmt.Sprintf(ofShop, `bills(orderBy: GROSS_ASC)`), bad, "orderBy"},
		{fmt.Sprintf(ofShop, `billSummary(from: "2026-02-30", to: "2026-03-01")`), bad, "from"},
		{fmt.Sprintf(ofShop, `billSummary(from: "2026-01-01", to: "2027-01-02")`), bad, "to"},

		{`{ me {`, "GRAPHQL_PARSE_FAILED", ""},
		{`{ nothing }`, "GRAPHQL_VALIDATION_FAILED", ""},
		{`{ me { ...A } } fragment A on User { ...A }`, "GRAPHQL_VALIDATION_FAILED", ""},
		{`{ me { ... @defer { id } } }`, "GRAPHQL_VALIDATION_FAILED", ""},
		{`subscription { inboxChanged { kind } }`, bad, ""},
	})
	lowerCase := ana.Try(`mutation($in: CreatePostInput!) { createPost(input: $in) { __typename } }`,
		V{"in": V{"text": "a", "media": V{"kind": "image", "url": "http://example.com"}}})
	require.Equal(t, []string{"GRAPHQL_VALIDATION_FAILED", "kind"}, []string{lowerCase.Code(), lowerCase.Field()})
	nullCondition := ana.Try(`query($shown: Boolean = true) { me { ... @include(if: $shown) { id } } }`, V{"shown": nil})
	require.Equal(t, []string{"GRAPHQL_VALIDATION_FAILED", "shown"}, []string{nullCondition.Code(), nullCondition.Field()})
	tooMany := app.Caller("system", auth.BillsWrite).Try(apptest.RecordBills, V{"bills": slices.Repeat([]V{(&apptest.Merchant{}).Bill("a")}, 1001)})
	require.Equal(t, []string{bad, "bills"}, []string{tooMany.Code(), tooMany.Field()})
}

func TestWhatNeedsATokenOrAProfile(t *testing.T) {
	app := apptest.Start(t)
	for code, client := range map[string]*apptest.Client{"UNAUTHENTICATED": app.Anonymous(), "PROFILE_REQUIRED": app.Caller("newcomer")} {
		expectRefusals(app, client, xslices.Map([]string{
			`{ feed { __typename } }`, `{ inbox { __typename } }`, `{ inboxBadge { id } }`, `{ favorites { __typename } }`,
			`{ myMerchants { __typename } }`, change(`createPost(input: {text: "a"})`), change(`markAllNotificationsRead`),
		}, func(operation string) refusal { return refusal{operation, code, ""} }))
	}
}

func TestABadTokenIsRefusedNotTakenAsAnonymous(t *testing.T) {
	app := apptest.Start(t)
	sign := func(method jose.SignatureAlgorithm, secret []byte, claims V) string {
		return signingKey{"", method, secret}.sign(t, claims)
	}
	secret, later := []byte(app.Settings.TokenSecret), time.Now().Add(time.Hour).Unix()
	client := app.Anonymous()
	for name, token := range map[string]string{
		"forged":     sign(jose.HS256, []byte(strings.Repeat("x", 32)), V{"sub": "ana", "exp": later}),
		"unsigned":   sign("none", []byte{}, V{"sub": "ana", "exp": later}),
		"expired":    sign(jose.HS256, secret, V{"sub": "ana", "exp": 1}),
		"immortal":   sign(jose.HS256, secret, V{"sub": "ana"}),
		"no subject": sign(jose.HS256, secret, V{"exp": later}),
		"garbage":    "garbage",
	} {
		client.Token = token
		reply := client.Try(`{ __typename }`)
		require.Equal(t, []any{http.StatusUnauthorized, "UNAUTHENTICATED"}, []any{reply.Status, reply.Code()}, name)
	}
}

func TestWithoutPostgresNothingIsShown(t *testing.T) {
	app := apptest.Start(t, apptest.Impatient)
	ana := app.SignUp("ana")
	post := ana.Post("cached everywhere")
	app.CatchUp()
	require.Equal(t, []int{http.StatusOK, http.StatusOK, http.StatusOK}, []int{app.Get("/healthz"), app.Get("/readyz"), app.Get("/")})

	for _, outage := range []func(string){app.Stop, app.Freeze} {
		outage("postgres")
		reply := app.Anonymous().Try(`query($id: ID!) { post(id: $id) { text } }`, V{"id": post})
		require.JSONEq(t, `["UNAVAILABLE", true, null]`, reply.Get("[errors.0.extensions.code,errors.0.extensions.retryable,data.post]").Raw)
		require.Equal(t, []int{http.StatusOK, http.StatusServiceUnavailable}, []int{app.Get("/healthz"), app.Get("/readyz")})
		app.Restore("postgres")
		app.Eventually("the server is ready again", func() bool { return app.Get("/readyz") == http.StatusOK })
	}
}
