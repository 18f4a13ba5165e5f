package history

import (
	"testing"
	"time"
)

func TestTheJudgeKnowsCommunities(t *testing.T) {
	c := Post{ID: "c", Text: "c", Audience: "COMMUNITY"}
	removed, madePublic := write(wrote(4, Member, "ben", "club", No)), write(wrote(4, Private, "club", "", No))
	refused := func(viewer string) func(*History) {
		return all(listed(10, viewer, Community, "club"), func(h *History) { h.Reads[0].Forbidden = true })
	}
	blocked := write(wrote(4, Blocks, "ben", "ana", Yes))
	plantings{
		"a member reads":                     {"", listed(10, "cai", Community, "club", c)},
		"a stranger is refused":              {"", refused("eve")},
		"a member is refused":                {"P5", refused("cai")},
		"a stranger is given the list":       {"P1", listed(10, "eve", Community, "club")},
		"a stranger reads":                   {"P1", opened(10, "eve", "c", c)},
		"a request is enough":                {"P1", all(write(wrote(4, Member, "eve", "club", Asked)), opened(10, "eve", "c", c))},
		"a removed member reads":             {"P1", all(write(wrote(4, Member, "cai", "club", No)), opened(10, "cai", "c", c))},
		"a removed author opens and deletes": {"", all(removed, opened(10, "ben", "c", c), write(wrote(11, Trashed, "c", "", Yes)))},
		"a removed author edits":             {"P1", all(removed, write(wrote(5, Text, "c", "", "more")))},
		"a removed author restores":          {"P1", all(removed, write(wrote(5, Trashed, "c", "", Yes), wrote(6, Trashed, "c", "", No)))},
		"a removed author replies":           {"P1", all(removed, posted(5, Creation{Post: "r", Author: "ben", Parent: "c"}, ""))},
		"a removed author likes":             {"P1", all(removed, write(wrote(5, Likes, "ben", "c", Yes)))},
		"a removed author posts":             {"P1", all(removed, posted(5, Creation{Post: "d", Author: "ben", Community: "club"}, "COMMUNITY"))},
		"a blocked moderator reads":          {"", all(blocked, listed(10, "ana", Community, "club", c))},
		"a block blinds a moderator":         {"P5", all(blocked, listed(10, "ana", Community, "club"))},
		"opening shows another's words":      {"P1", all(madePublic, opened(10, "eve", "c", c))},
		"an unapproved latecomer reads":      {"P1", all(madePublic, write(wrote(5, Member, "eve", "club", Asked)), opened(10, "eve", "c", c))},
		"an approved latecomer does not":     {"P4", all(write(wrote(4, Member, "eve", "club", Approved)), opened(10, "eve", "c", Post{}))},
		"a member's feed lacks it":           {"P5", listed(10, "cai", Feed, "")},
	}.check(t, func() *History {
		h := &History{Owners: map[string]string{"club": "ana"}, Writes: []Write{
			wrote(0, Member, "ana", "club", Yes), wrote(1, Member, "ben", "club", Asked), wrote(1, Member, "cai", "club", Asked), wrote(2, Private, "club", "", Yes),
		}}
		posted(3, Creation{Post: "c", Author: "ben", Community: "club"}, "COMMUNITY")(h)
		return h
	})
}

// thread is a history in which Ben, who follows Ana, has replied to her post.
func thread(audience string, isPrivate bool) func() *History {
	return func() *History {
		h := &History{Writes: []Write{wrote(0, Follows, "ben", "ana", Asked), wrote(1, Private, "ana", "", YesIf(isPrivate))}}
		all(posted(2, Creation{Post: "p", Author: "ana"}, audience), posted(3, Creation{Post: "r", Author: "ben", Parent: "p"}, ""))(h)
		return h
	}
}

func TestTheJudgeKnowsWhomAReplyWasWrittenFor(t *testing.T) {
	p, r := Post{ID: "p", Text: "p", Audience: "PUBLIC", Replies: 1}, Post{ID: "r", Text: "r", Audience: "FOLLOWERS"}
	follows := func(second time.Duration, how string) func(*History) {
		return write(wrote(second, Follows, "eve", "ana", how))
	}
	widened := write(wrote(4, Audience, "p", "", "PUBLIC"))
	plantings{
		"the root opens alone":              {"", all(widened, opened(10, "eve", "p", p), listed(10, "eve", Thread, "p"))},
		"the reply opens too":               {"P1", all(widened, listed(10, "eve", Thread, "p", r))},
		"the host's answer may stay closed": {"", all(widened, posted(5, Creation{Post: "s", Author: "ana", Parent: "r"}, ""), opened(10, "eve", "s", Post{}))},
		"a new follower reads":              {"", all(widened, follows(5, Asked), listed(10, "eve", Thread, "p", r))},
		"a follower's thread is empty":      {"P5", all(follows(5, Asked), listed(10, "eve", Thread, "p"))},
		"a reply outlives its root":         {"P1", all(follows(4, Asked), write(wrote(5, Trashed, "p", "", Yes)), opened(10, "eve", "r", r))},
		"a trashed reply is counted":        {"P4", all(widened, write(wrote(5, Trashed, "r", "", Yes)), opened(10, "eve", "p", p))},
		"a reply is in a feed":              {"P2", listed(10, "ben", Feed, "", r)},
	}.check(t, thread("FOLLOWERS", false))
	madePublic := write(wrote(5, Private, "ana", "", No))
	plantings{
		"a private account's post":      {"P1", opened(10, "eve", "p", p)},
		"a private account's list":      {"P1", listed(10, "eve", Profile, "ana")},
		"a request is enough":           {"P1", all(follows(4, Asked), opened(10, "eve", "r", r))},
		"an approved follower reads":    {"", all(follows(4, Approved), madePublic, opened(10, "eve", "r", r))},
		"an unapproved latecomer reads": {"P1", all(madePublic, follows(6, Asked), opened(10, "eve", "r", r))},
	}.check(t, thread("PUBLIC", true))
}

func TestTheJudgeKnowsReposts(t *testing.T) {
	p, r := Post{ID: "p", Text: "p", Audience: "PUBLIC", Replies: 1, Reposts: 1}, write(wrote(6, Reposts, "ben", "p", No))
	plantings{
		"a repost is in a feed":        {"", listed(20, "eve", Feed, "", p)},
		"a lost repost":                {"P5", listed(20, "eve", Feed, "")},
		"an unblocked post is missing": {"P5", all(write(wrote(6, Blocks, "ana", "eve", Yes), wrote(7, Blocks, "ana", "eve", No)), listed(20, "eve", Feed, ""))},
		"a repost outlives its end":    {"P2", all(r, listed(20, "eve", Feed, "", p))},
		"an ended repost is counted":   {"P4", all(r, opened(10, "eve", "p", p))},
		"one's own repost is missing":  {"P3", opened(10, "ben", "p", p)},
	}.check(t, func() *History {
		h := thread("PUBLIC", false)()
		write(wrote(4, Follows, "eve", "ben", Asked), wrote(5, Reposts, "ben", "p", Yes))(h)
		return h
	})
}

func TestTheJudgeKnowsWhenANotificationLapses(t *testing.T) {
	const reply, follow, repost = 0, 1, 2
	isRead := func(n int) func(*History) {
		return func(h *History) { h.Inboxes[0].Notifications[n].IsRead, h.Inboxes[0].Unread = true, 2 }
	}
	instead := func(n int, kind string) func(*History) {
		return func(h *History) { h.Inboxes[0].Notifications[n].Kind = kind }
	}
	lost := func(n int) func(*History) {
		return func(h *History) { h.Inboxes[0].Notifications[n].Actors = 0 }
	}
	trashed := write(wrote(5, Trashed, "r", "", Yes))
	plantings{
		"nothing":                              {"", write()},
		"a deleted reply is read":              {"", all(trashed, isRead(reply))},
		"it stays read when the reply returns": {"", all(trashed, write(wrote(6, Trashed, "r", "", No)), isRead(reply))},
		"a deleted reply is unread":            {"P2", trashed},
		"an ended follow is unread":            {"P2", write(wrote(5, Follows, "ben", "ana", No))},
		"an ended repost is unread":            {"P2", write(wrote(5, Reposts, "ben", "p", No))},
		"an answered request is unread":        {"P2", func(h *History) { h.Inboxes[0].Asking = []string{"ben"} }},
		"a live reply is read":                 {"P3", isRead(reply)},
		"a live follow is read":                {"P3", isRead(follow)},
		"a live repost is read":                {"P3", isRead(repost)},
		"a block lands during the read":        {"", all(write(wrote(20, Blocks, "ben", "ana", Yes)), isRead(repost))},
		"a lost reply":                         {"P4", lost(reply)},
		"a lost repost":                        {"P4", lost(repost)},
		"an approval that nobody gave":         {"P4", all(write(doubtful(wrote(5, Follows, "ben", "ana", No))), instead(follow, "FOLLOW_ACCEPTED"))},
	}.check(t, func() *History {
		h := thread("PUBLIC", false)()
		write(wrote(4, Reposts, "ben", "p", Yes))(h)
		told := []Notification{reply: {"a", "REPLY", "r", 1, false}, follow: {"b", "FOLLOW", "", 1, false}, repost: {"c", "REPOST", "p", 1, false}}
		h.Inboxes = []Inbox{{Span: at(20), Viewer: "ana", Notifications: told, Unread: 3, Final: true}}
		h.Deltas = []Delta{{Span: at(19), Viewer: "ana", Kind: "SYNC", Notifications: told}}
		return h
	})
}
