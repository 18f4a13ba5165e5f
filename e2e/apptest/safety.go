package apptest

import (
	"github.com/tidwall/gjson"
)

// Report returns the id of the queue's item.
func (c *Client) Report(subject, reason, comment string) string {
	c.t.Helper()
	return c.Do(`mutation($id: ID!, $reason: ReportReason!, $comment: String) { createReport(subjectId: $id, reason: $reason, comment: $comment) { reportId } }`,
		V{"id": subject, "reason": reason, "comment": comment}).Get("reportId").Str
}

func (c *Client) Resolve(report, outcome, note string) {
	c.t.Helper()
	c.Do(`mutation($id: ID!, $outcome: ReportOutcome!, $note: String) { resolveReport(id: $id, outcome: $outcome, note: $note) { reportId } }`,
		V{"id": report, "outcome": outcome, "note": note})
}

const (
	ReportFields = ` id subjectId reasons reporterCount evidence status outcome possibleOutcomes filings { reason comment evidence } `
	ActionFields = ` id kind subjectId reason until isInForce authority moderator { handle } adminSubject viewerCanAppeal appeal { status outcome } `
)

// Queue returns the open reports of a community, or with nil all.
func (c *Client) Queue(community any) []gjson.Result {
	c.t.Helper()
	return nodes(c.Walk(`query($id: ID, $after: String) { reports(communityId: $id, first: 2, after: $after) { edges { node {`+ReportFields+`} }`+Paging+`} }`,
		"", V{"id": community}))
}

// Actions returns a list of actions, such as `moderationLog(`, given up to its last argument.
func (c *Client) Actions(list string) []gjson.Result {
	c.t.Helper()
	return nodes(c.Walk(`query($after: String) { `+list+` first: 2, after: $after) { edges { node {`+ActionFields+`} }`+Paging+`} }`, ""))
}

func (c *Client) Ban(community string, person *Person, banned bool) {
	c.t.Helper()
	c.Do(`mutation($id: ID!, $user: ID!, $banned: Boolean!) { setCommunityBanned(communityId: $id, userId: $user, banned: $banned) { __typename } }`,
		V{"id": community, "user": person.ID, "banned": banned})
}

func (p *Person) Invite(community string, person *Person, invited bool) {
	p.t.Helper()
	p.Do(`mutation($id: ID!, $user: ID!, $invited: Boolean!) { setCommunityInvited(communityId: $id, userId: $user, invited: $invited) { __typename } }`,
		V{"id": community, "user": person.ID, "invited": invited})
}

func (p *Person) HideReply(reply string, hidden bool) {
	p.Set("setReplyHidden", "id", reply, "hidden", hidden)
}

func (p *Person) MuteThread(post string, muted bool) {
	p.Set("setThreadMuted", "postId", post, "muted", muted)
}

// MuteWord returns the phrases that are muted then.
func (p *Person) MuteWord(phrase string, muted bool) []string {
	p.t.Helper()
	return Strings("mutedWords.#.phrase", p.Do(`mutation($phrase: String!, $muted: Boolean!) { setWordMuted(phrase: $phrase, muted: $muted) { mutedWords { phrase } } }`,
		V{"phrase": phrase, "muted": muted}))
}

// Export returns the link, once the file is built.
func (p *Person) Export() (url string) {
	p.t.Helper()
	p.Do(`mutation { createAccountExport { id } }`)
	p.app.Eventually("the export is done", func() bool {
		url = p.Do(`{ accountExport { url } }`).Get("url").Str
		return url != ""
	})
	return url
}
