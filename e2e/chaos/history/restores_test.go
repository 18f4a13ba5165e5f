package history

import (
	"testing"
	"time"
)

func TestTheJudgeKnowsWhatARestoreLoses(t *testing.T) {
	lostEdit, lostPost := write(wrote(5, Text, "p", "", "new but lost")), posted(5, Creation{Post: "x", Author: "ben", Mentioned: "ana"}, "PUBLIC")
	p := func(text string, version int) Post {
		return Post{ID: "p", Text: text, Audience: "PUBLIC", Version: version, Likes: 1}
	}
	x := Post{ID: "x", Text: "x", Audience: "PUBLIC"}
	retried := func(h *History) {
		h.Creations = append(h.Creations, Creation{Span: Span{at(5).Begin, at(8).End}, Post: "y", Author: "ben", Text: "x"})
	}
	syncAt := func(second time.Duration) func(*History) {
		return func(h *History) {
			h.Deltas = append(h.Deltas, Delta{at(second), "ana", "c1", "SYNC", nil, h.Inboxes[0].Notifications})
		}
	}
	unfound := func(delayed bool) func(*History) {
		return all(write(wrote(5, Private, "ana", "", Yes)), func(h *History) { read(h, Search).Posts, read(h, Search).Delayed = nil, delayed })
	}
	plantings{
		"an index in doubt says so":            {"", unfound(true)},
		"an index keeps a lost audience":       {"P6", unfound(false)},
		"a lost edit, seen before the restore": {"", all(lostEdit, opened(6, "ana", "p", p("new but lost", 3)))},
		"a lost edit, seen meanwhile":          {"", all(lostEdit, opened(7, "ana", "p", p("new but lost", 3)))},
		"a lost text":                          {"P2", all(lostEdit, opened(11, "ana", "p", p("new but lost", 3)))},
		"a version is reached again": {"", all(lostEdit, opened(6, "ana", "p", p("new but lost", 3)),
			write(wrote(11, Text, "p", "", "again")), opened(12, "ana", "p", p("again", 3)))},
		"a version goes back past the copy": {"P2", all(opened(3, "eve", "p", p("new", 2)), func(h *History) { read(h, ByID).Posts[0].Version = 1 })},
		"an edit before the copy is lost":   {"P2", opened(11, "ana", "p", p("old", 2))},
		"a block during the copy is lost":   {"", write(wrote(4, Blocks, "ana", "ben", Yes))},
		"a block during the copy stays":     {"", all(write(wrote(4, Blocks, "ana", "eve", Yes)), opened(11, "eve", "p", Post{}))},
		"a lost block still hides":          {"P4", all(write(wrote(5, Blocks, "ana", "eve", Yes)), opened(11, "eve", "p", Post{}))},
		"a lost unblock still shows":        {"P1", write(wrote(3, Blocks, "ana", "ben", Yes), wrote(5, Blocks, "ana", "ben", No))},
		"a lost post is gone":               {"", all(lostPost, opened(6, "eve", "x", x), opened(11, "ben", "x", Post{}))},
		"a lost post":                       {"P1", all(lostPost, opened(11, "ben", "x", x))},
		"a lost post's notification": {"P4", all(lostPost, func(h *History) {
			n := Notification{ID: "m", Kind: "MENTION", Target: "x", Actors: 1, IsRead: true}
			h.Inboxes[0].Notifications, h.Deltas[1].Notifications = append(h.Inboxes[0].Notifications, n), append(h.Deltas[1].Notifications, n)
		})},
		"a lost profile": {"P2", all(write(wrote(3, Follows, "ben", "ana", Approved), wrote(5, Private, "ana", "", Yes)),
			func(h *History) { read(h, ByID).Posts[0].AuthorIsPrivate = true })},
		"a first attempt, before the restore": {"", all(retried, listed(6, "eve", Elsewhere, "", x))},
		"a first attempt, afterwards":         {"P4", all(retried, listed(11, "eve", Elsewhere, "", x))},
		"one SYNC":                            {"", syncAt(9)},
		"a second SYNC":                       {"P4", all(syncAt(9), syncAt(12))},
	}.check(t, func() *History {
		h := valid()
		h.Restores = []Restore{{Copy: at(4), Back: at(7)}}
		return h
	})
}
