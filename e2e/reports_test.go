package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

func summary(path string, items ...gjson.Result) []string {
	return xslices.Map(items, func(item gjson.Result) string { return item.Get(path).Raw })
}

// told returns the targets of a person's notifications of one kind, the latest first.
func told(p *apptest.Person, kind string) []gjson.Result {
	return p.Do(`{ inbox(kinds: ` + kind + `) { edges { node { target { ... on Report {` + apptest.ReportFields + `} ... on ModerationAction { actionId: id kind reason moderator { id } } } } } } }`).
		Get("edges.#.node.target").Array()
}

func TestReportsOfOneSubjectAreOneItemThatKeepsItsEvidence(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	owner, admin := app.SignUp("owner"), app.Admin()
	club := owner.CreateCommunity("club", false)
	ana.Join(club)
	post, outside := ana.Post("first insult", V{"communityId": club}), ana.Post("elsewhere")
	report := ben.Report(post, "HATE", "from ben")
	ana.Edit(post, V{"text": "second insult"})
	require.Equal(t, report, cy.Report(post, "SPAM", "from cy"))
	require.Equal(t, report, cy.Report(post, "SPAM", ""), "a repeat")
	ana.Delete(post)
	others := []string{ben.Report(outside, "OTHER", ""), ben.Report(ana.ID, "SPAM", ""), ben.Report(club, "ILLEGAL", "")}

	require.Equal(t, []string{`[["HATE","SPAM"],2,"first insult",["from ben","from cy"],["first insult","second insult"]]`},
		summary("[reasons,reporterCount,evidence,filings.#.comment,filings.#.evidence]", owner.Queue(club)...))
	require.Equal(t, append([]string{report}, others...), apptest.Strings("id", admin.Queue(nil)...))
	open := func(c *apptest.Client) gjson.Result {
		return c.Do(`query($id: ID!) { node(id: $id) { ... on Report {`+apptest.ReportFields+`} } }`, V{"id": report})
	}
	require.JSONEq(t, `[["SPAM"],1,null,[{"reason":"SPAM","comment":"from cy","evidence":null}]]`, open(cy.Client).Get("[reasons,reporterCount,evidence,filings]").Raw)
	require.Equal(t, []string{`["DISMISS","TAKE_DOWN","BAN"]`}, summary("possibleOutcomes", owner.Queue(club)...))
	require.Equal(t, []string{`["DISMISS","TAKE_DOWN","BAN","SUSPEND"]`, `["DISMISS","TAKE_DOWN","SUSPEND"]`, `["DISMISS","SUSPEND"]`, `["DISMISS","TAKE_DOWN"]`},
		summary("possibleOutcomes", admin.Queue(nil)...))
	require.Equal(t, "[]", open(cy.Client).Get("possibleOutcomes").Raw)

	owner.Appoint(club, ana, "MODERATOR")
	require.Empty(t, ana.Queue(club), "a moderator does not judge what is about them")
	for _, outsider := range []*apptest.Client{ana.Client, app.Anonymous(), app.SignUp("stranger").Client} {
		require.False(t, open(outsider).IsObject())
	}
	resolve := func(id, outcome string) string {
		return change(fmt.Sprintf(`resolveReport(id: %q, outcome: %s)`, id, outcome))
	}
	expectRefusals(app, ana.Client, []refusal{{resolve(report, "DISMISS"), "NOT_FOUND", "id"}, {`{ reports { __typename } }`, "FORBIDDEN", ""}})
	expectRefusals(app, owner.Client, []refusal{
		{resolve(others[0], "DISMISS"), "NOT_FOUND", "id"}, {resolve(report, "SUSPEND"), "FORBIDDEN", ""}, {resolve(report, "REVERSE"), "BAD_USER_INPUT", "outcome"},
	})

	owner.Resolve(report, "BAN", "no insults")
	owner.Resolve(report, "BAN", "no insults")
	require.Equal(t, "CONFLICT", owner.Try(resolve(report, "DISMISS")).Code())
	require.Empty(t, owner.Queue(club))
	require.Equal(t, "[]", open(owner.Client).Get("possibleOutcomes").Raw)
	admin.Resolve(others[0], "DISMISS", "harmless")
	admin.Suspend(ana, true)
	app.CatchUp()
	require.ElementsMatch(t, []string{"BAN", "DISMISS", "SUSPEND"}, apptest.Strings("outcome", told(ben, "REPORT_RESOLVED")...), "an action closes the report that it answers")
	require.Equal(t, []string{"BAN"}, apptest.Strings("outcome", told(cy, "REPORT_RESOLVED")...))
	require.ElementsMatch(t, []string{`["SUSPEND",null,null]`, `["BAN","no insults",null]`, `["TAKE_DOWN","no insults",null]`}, summary("[kind,reason,moderator]", told(ana, "MODERATION")...))
	require.Len(t, ana.Actions("myModerationActions("), 3, "and no word of what was dismissed")
	for _, message := range app.History() {
		if strings.Contains(message.Value, `"Report`) {
			require.NotContains(t, message.Value, "user_")
		}
	}

	app.Exec(`UPDATE report_filings SET filed_at = filed_at - interval '91 days' WHERE comment = 'from ben'`)
	app.RunNow("expire_rows")
	app.Eventually("the first evidence expires", func() bool { return open(admin).Get("evidence").Str == "second insult" })
	require.JSONEq(t, `[null,"from cy"]`, open(admin).Get("filings.#.comment").Raw)
}

func TestWhatCanBeReported(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	ben.Follow(ana)
	cy.Follow(ana)
	before, private := ana.Post("seen", V{"visibility": "FOLLOWERS"}), ana.Post("mine", V{"visibility": "PRIVATE"})
	ben.Block(ana)
	ana.Block(cy)
	after, stranger := ana.Post("unseen", V{"visibility": "FOLLOWERS"}), app.SignUp("stranger")
	stranger.Block(ana)
	ana.Edit(before, V{"text": "seen, and edited since"})
	report := func(id, reason string) string {
		return change(fmt.Sprintf(`createReport(subjectId: %q, reason: %s)`, id, reason))
	}
	for _, victim := range []*apptest.Person{ben, cy} {
		victim.Report(before, "HARASSMENT", "")
		victim.Report(ana.ID, "HARASSMENT", "")
		expectRefusals(app, victim.Client, []refusal{{report(after, "SPAM"), "NOT_FOUND", "subjectId"}, {report(private, "SPAM"), "NOT_FOUND", "subjectId"}})
	}
	expectRefusals(app, stranger.Client, []refusal{
		{report(before, "SPAM"), "NOT_FOUND", "subjectId"}, {report("post_9", "SPAM"), "NOT_FOUND", "subjectId"}, {report("merchant_1", "SPAM"), "NOT_FOUND", "subjectId"},
		{report(stranger.ID, "SPAM"), "BAD_USER_INPUT", "subjectId"}, {report(ana.ID, "APPEAL"), "BAD_USER_INPUT", "reason"},
	})
}

func TestAnActionIsLoggedForGoodAndCanBeAppealedOnce(t *testing.T) {
	app, owner, ben := startWithAnaAndBen(t)
	club, admin := owner.CreateCommunity("club", false), app.Admin()
	ben.Join(club)
	post := ben.Post("borderline", V{"communityId": club})
	takeDown := change(fmt.Sprintf(`setPostTakenDown(id: %q, takenDown: true, reason: "off topic")`, post))
	owner.Do(takeDown)
	owner.Do(takeDown)
	admin.Do(change(fmt.Sprintf(`setUserSuspended(id: %q, suspended: true, reason: "spam")`, ben.ID)))
	const line = "[kind,reason,authority,moderator.handle,adminSubject]"
	require.Equal(t, []string{`["SUSPEND","spam","ADMIN","the admin"]`, `["TAKE_DOWN","off topic","MODERATOR","ana",null]`}, summary(line, admin.Actions("moderationLog(")...))
	require.Len(t, owner.Actions(`moderationLog(communityId: "`+club+`",`), 1)
	require.Equal(t, []string{post}, apptest.Strings("subjectId", admin.Actions("actionsInForce(kind: TAKE_DOWN,")...))
	require.Equal(t, []string{ben.ID}, apptest.Strings("subjectId", admin.Actions("actionsInForce(kind: SUSPEND,")...))
	for _, edit := range []string{`UPDATE moderation_actions SET reason = NULL`, `DELETE FROM moderation_actions`, `TRUNCATE moderation_actions CASCADE`} {
		_, err := app.Stores().Main.Exec(t.Context(), edit)
		require.ErrorContains(t, err, "cannot be edited")
	}

	mine := ben.Actions("myModerationActions(")
	require.Equal(t, []string{`[true,null,null]`, `[true,null,null]`}, summary("[viewerCanAppeal,moderator,adminSubject]", mine...))
	appeal := func(action gjson.Result) string {
		return fmt.Sprintf(`mutation { appealModerationAction(id: %q, comment: "unfair") { reportId } }`, action.Get("id").Str)
	}
	ofSuspension, ofTakeDown := ben.Do(appeal(mine[0])).Get("reportId").Str, ben.Do(appeal(mine[1])).Get("reportId").Str
	require.Equal(t, "NOT_FOUND", owner.Try(appeal(mine[1])).Code())
	require.Equal(t, []string{`[["APPEAL"],"borderline"]`}, summary("[reasons,evidence]", owner.Queue(club)...), "an admin's action goes to admins")
	owner.Resolve(ofTakeDown, "DISMISS", "")
	require.Equal(t, "CONFLICT", ben.Try(appeal(mine[1])).Code())
	admin.Resolve(ofSuspension, "REVERSE", "sorry")
	app.CatchUp()
	require.JSONEq(t, `false`, ben.Do(`{ me { isSuspended } }`).Get("isSuspended").Raw)
	require.Equal(t, []string{`["LIFT_SUSPENSION",false,false]`, `["SUSPEND",false,false,"REVERSE"]`, `["TAKE_DOWN",true,false,"DISMISS"]`},
		summary("[kind,isInForce,viewerCanAppeal,appeal.outcome]", ben.Actions("myModerationActions(")...))
	require.ElementsMatch(t, []string{"DISMISS", "REVERSE"}, apptest.Strings("outcome", told(ben, "REPORT_RESOLVED")...))
}

func TestAnOldAppealLiftsNoLaterAction(t *testing.T) {
	app, ana := startWithAna(t)
	admin := app.Admin()
	suspend := func(reason string) {
		admin.Do(change(fmt.Sprintf(`setUserSuspended(id: %q, suspended: true, reason: %q)`, ana.ID, reason)))
	}
	suspend("first")
	appeal := ana.Do(`mutation($id: ID!) { appealModerationAction(id: $id, comment: "unfair") { reportId } }`,
		V{"id": ana.Actions("myModerationActions(")[0].Get("id").Str}).Get("reportId").Str
	suspend("second")
	require.Equal(t, "CONFLICT", admin.Try(change(fmt.Sprintf(`resolveReport(id: %q, outcome: REVERSE)`, appeal))).Code())
	require.True(t, ana.Do(`{ me { isSuspended } }`).Get("isSuspended").Bool())
}

func TestLaterEvidenceShowsAfterManyReports(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	for _, fan := range signUpMany(app, 21) {
		fan.Report(ana.ID, "SPAM", "")
	}
	ana.Do(change(`updateProfile(input: {bio: "a threat"})`))
	ben.Report(ana.ID, "VIOLENCE", "")
	require.Contains(t, app.Admin().Queue(nil)[0].Get("filings.19.evidence").Str, "a threat")
}

func TestAnActionWithAnEndIsLiftedByItself(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	club, other, post, admin := ana.CreateCommunity("club", false), ana.CreateCommunity("other", false), ana.Post("post"), app.Admin()
	calls := []string{
		fmt.Sprintf(`setPostTakenDown(id: %q, takenDown: true`, post), fmt.Sprintf(`setCommunityTakenDown(id: %q, takenDown: true`, other),
		fmt.Sprintf(`setCommunityBanned(communityId: %q, userId: %q, banned: true`, club, ben.ID), fmt.Sprintf(`setUserSuspended(id: %q, suspended: true`, ben.ID),
		fmt.Sprintf(`setUserSuspended(id: %q, suspended: true`, cy.ID),
	}
	for _, call := range calls {
		require.Equal(t, "until", admin.Try(change(call+`, until: "2020-01-01T00:00:00Z")`)).Field())
		admin.Do(change(fmt.Sprintf(`%s, until: %q)`, call, time.Now().Add(time.Hour).Format(time.RFC3339))))
	}
	admin.Suspend(ana, true)
	cy.DeleteAccount()
	app.Exec(`UPDATE sanctions SET ends_at = now() WHERE ends_at IS NOT NULL`)
	app.RunNow("lift_actions")
	app.Eventually("only the action without an end is left", func() bool { return app.Number(`SELECT count(*) FROM sanctions`) == 1 })
	require.Equal(t, slices.Repeat([]string{"SYSTEM"}, len(calls)), apptest.Strings("authority", admin.Actions("moderationLog(")[:len(calls)]...))
	admin.Suspend(ana, false)
	require.True(t, ben.Sees(post))
	ben.Join(club)
	ben.Join(other)
	app.SignUp("cy")
}
