package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestSpamMeetsALimitForEachPerson(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"RATE_LIMIT": "1000000"})
	app.StopWorkers()
	target, unlimited := app.SignUp("target"), app.Serve(apptest.Option{"RATE_LIMIT": "0"})
	post := func(text string) string { return change(fmt.Sprintf(`createPost(input: {text: %q})`, text)) }
	for name, c := range map[string]struct {
		allowed int
		nth     func(n int) string
	}{
		"posts":    {300, func(n int) string { return post(fmt.Sprint("post ", n)) }},
		"text":     {20, func(n int) string { return post("Buy NOW" + strings.Repeat("!", n)) }},
		"mentions": {10, func(n int) string { return post(fmt.Sprint(strings.Repeat("@target ", 50), n)) }},
		"follows":  {400, func(int) string { return change(fmt.Sprintf(`setFollowing(userId: %q, following: true)`, target.ID)) }},
		"reports":  {50, func(int) string { return change(fmt.Sprintf(`createReport(subjectId: %q, reason: SPAM)`, target.ID)) }},
	} {
		spammer, sent := app.SignUp(name), 0
		reply := spammer.Try(c.nth(sent))
		for ; reply.Code() == "" && sent < 2*c.allowed; reply = spammer.Try(c.nth(sent)) {
			sent++
		}
		require.Equal(t, "RATE_LIMITED", reply.Code(), name)
		require.Contains(t, reply.Message(), name)
		require.Positive(t, reply.Get("errors.0.extensions.retryAfterMs").Int())
		require.GreaterOrEqual(t, sent, c.allowed, name)
		spammer.At(unlimited).Do(c.nth(sent))
		spammer.Block(target)
	}

	drafter := app.SignUp("patient")
	codes := lo.Times(25, func(int) string {
		return drafter.Try(change(fmt.Sprintf(`publishPost(id: %q)`, drafter.At(unlimited).Post("saved up", V{"draft": true})))).Code()
	})
	require.Contains(t, codes, "RATE_LIMITED", "drafts are no way round the limit of repeats")

	once := `mutation { createPost(idempotencyKey: "key", input: {text: "hello"}) { post { id } } }`
	require.Len(t, lo.Uniq(lo.Times(25, func(int) string { return target.Do(once).Get("post.id").Str })), 1, "a retry is not refused")
}

func TestAScreenedTermRefusesAPostOrSendsItToTheQueue(t *testing.T) {
	app, ana := startWithAna(t)
	admin, elsewhere := app.Admin(), ana.At(app.Serve())
	root, draft := elsewhere.Post("harmless"), ana.Post("free money", V{"draft": true})
	admin.Do(change(`setScreenedTerm(phrase: "Free Money", action: REFUSE)`))
	admin.Do(change(`setScreenedTerm(phrase: "#crypto", action: REVIEW)`))
	expectRefusals(app, elsewhere.Client, []refusal{
		{change(`createPost(input: {text: "FRÉE, money!"})`), "BAD_USER_INPUT", "text"},
		{change(fmt.Sprintf(`createReply(input: {parentId: %q, text: "x", contentWarning: "free money"})`, root)), "BAD_USER_INPUT", "text"},
		{change(fmt.Sprintf(`updatePost(input: {id: %q, text: "free money"})`, root)), "BAD_USER_INPUT", "text"},
		{change(fmt.Sprintf(`publishPost(id: %q)`, draft)), "BAD_USER_INPUT", "text"},
		{`{ screenedTerms { phrase } }`, "FORBIDDEN", ""},
	})

	private, later := ana.Post("#crypto diary", V{"visibility": "PRIVATE"}), ana.Post("#crypto draft", V{"draft": true})
	ana.Reply(private, "#crypto")
	require.Empty(t, admin.Queue(nil), "nobody else can read those")
	public := ana.Post("#Crypto")
	ana.Edit(private, V{"visibility": "PUBLIC"})
	ana.Call("publishPost", "id", later)
	require.Equal(t, []string{public, "0", private, "0", later, "0"}, apptest.Strings("[subjectId,reporterCount]", admin.Queue(nil)...))
	require.True(t, app.Anonymous().Sees(public))

	owner := app.SignUp("owner")
	club := owner.CreateCommunity("club", false)
	ana.Join(club)
	ana.Post("#crypto", V{"communityId": club})
	item := owner.Queue(club)[0]
	require.Equal(t, "[null]", item.Get("filings.#.comment").Raw, "only admins know the terms")
	require.Contains(t, admin.Queue(club)[0].Get("filings.0.comment").Str, "#crypto")
	require.JSONEq(t, `["TAKE_DOWN", "BAN"]`, item.Get("possibleOutcomes").Raw)
	require.Equal(t, "FORBIDDEN", owner.Try(change(fmt.Sprintf(`resolveReport(id: %q, outcome: DISMISS)`, item.Get("id").Str))).Code())

	require.JSONEq(t, `[{"phrase": "#crypto"}]`, admin.Do(`mutation { setScreenedTerm(phrase: "free money") { screenedTerms { phrase } } }`).Get("screenedTerms").Raw)
	elsewhere.Post("free money")
}

func TestADeletedAccountsHandleIsHeldForThirtyDays(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.DeleteAccount()
	app.Eventually("the account is erased", func() bool { return app.Number(`SELECT count(*) FROM erasures`) == 0 })
	rename := change(`updateProfile(input: {handle: "ANA"})`)
	require.Equal(t, "CONFLICT", ben.Try(rename).Code())
	require.Equal(t, "CONFLICT", app.Caller("other").Try(change(`createProfile(input: {handle: "ana", displayName: "Ana"})`)).Code())
	app.Exec(`UPDATE held_handles SET expires_at = expires_at - interval '29 days'`)
	require.Equal(t, "CONFLICT", ben.Try(rename).Code())
	app.Exec(`UPDATE held_handles SET expires_at = expires_at - interval '1 day'`)
	ben.Do(rename)
}
