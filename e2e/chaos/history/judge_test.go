package history

import (
	"slices"
	"testing"
	"time"
)

func at(second time.Duration) Span {
	return Span{second * time.Second, second*time.Second + time.Millisecond}
}

func wrote(second time.Duration, kind Kind, a, b, value string) Write {
	return Write{at(second), Fact{kind, a, b}, value, true}
}

// valid is a history without a violation: Ben likes, saves and reads Ana's edited post, and Ana is notified.
func valid() *History {
	shown := Post{Span: at(10), ID: "p", Text: "new", Audience: "PUBLIC", Version: 2, Likes: 1, Liked: true, Saved: true}
	like, bill := Notification{ID: "n", Kind: "LIKE", Target: "p", Actors: 1}, Bill{"t", "USD", "90071992547409.93", 2}
	h := &History{
		Creations: []Creation{{Span: at(1), Post: "p", Author: "ana", Text: "old"}, {Span: at(1), Post: "q", Author: "ben"}},
		Writes: []Write{
			wrote(1, Text, "p", "", "old"), wrote(1, Audience, "p", "", "PUBLIC"), wrote(2, Text, "p", "", "new"),
			wrote(3, Likes, "ben", "p", Yes), wrote(3, Saved, "ben", "p", Yes),
		},
		Inboxes:    []Inbox{{at(20), "ana", []Notification{like}, 1, true, nil, nil}},
		Deltas:     []Delta{{at(0), "ana", "c1", "SYNC", nil, nil}, {at(7), "ana", "c2", "UPSERTED", []string{"n"}, []Notification{like}}},
		BillWrites: []BillWrite{{at(1), Bill{"t", "USD", "1.00", 1}, "m", true}, {at(2), bill, "m", true}},
		BillReads:  []BillRead{{at(20), "m", []Bill{bill}, false, true}},
		Summaries:  []Summary{{at(20), "m", []Total{{"USD", 1, bill.Amount}}, false, []Bill{bill}}},
		Failures:   []Failure{{at(5), "UNAVAILABLE", "", true, false, false}},
		Calms:      []time.Duration{6 * time.Second, 8 * time.Second},
	}
	for surface, of := range map[Surface]string{ByID: "p", Profile: "ana", Search: "new", Favorites: ""} {
		h.Reads = append(h.Reads, Read{Span: at(10), Viewer: "ben", Surface: surface, Of: of, Posts: []Post{shown}, Whole: true, Indexed: true})
	}
	return h
}

func write(writes ...Write) func(*History) {
	return func(h *History) { h.Writes = append(h.Writes, writes...) }
}

func doubtful(w Write) Write { w.Acknowledged = false; return w }

func read(h *History, surface Surface) *Read {
	return &h.Reads[slices.IndexFunc(h.Reads, func(r Read) bool { return r.Surface == surface })]
}

func all(plants ...func(*History)) func(*History) {
	return func(h *History) {
		for _, plant := range plants {
			plant(h)
		}
	}
}

// plantings are changes to a valid history, each with the promise that it breaks first, if any.
type plantings map[string]struct {
	promise string
	plant   func(*History)
}

func (p plantings) check(t *testing.T, valid func() *History) {
	t.Helper()
	for name, test := range p {
		h, found := valid(), ""
		test.plant(h)
		violations := Judge(h)
		if len(violations) > 0 {
			found = violations[0].Promise
		}
		if found != test.promise {
			t.Errorf("%s: want %q, got %v", name, test.promise, violations)
		}
	}
}

func TestTheJudgeNamesEachPlantedFault(t *testing.T) {
	plantings{
		"nothing":                       {"", write()},
		"a block in doubt":              {"", write(doubtful(wrote(4, Blocks, "ana", "ben", Yes)))},
		"a block during the read":       {"", write(wrote(10, Blocks, "ana", "ben", Yes))},
		"an old attempt lands late":     {"", write(doubtful(wrote(4, Trashed, "p", "", No)), wrote(5, Trashed, "p", "", Yes))},
		"an attempt lands after calms":  {"P1", write(doubtful(wrote(4, Trashed, "p", "", No)), wrote(9, Trashed, "p", "", Yes))},
		"a block":                       {"P1", write(wrote(4, Blocks, "ana", "ben", Yes))},
		"a tighter audience":            {"P1", write(wrote(4, Audience, "p", "", "FOLLOWERS"))},
		"a take-down":                   {"P1", write(wrote(4, TakenDown, "p", "", Yes))},
		"a suspension":                  {"P1", write(wrote(4, Suspended, "ana", "", Yes))},
		"a deleted account":             {"P1", write(wrote(4, Deleted, "ana", "", Yes))},
		"a muted author":                {"P1", write(wrote(4, Mutes, "ben", "ana", Yes))},
		"a muted word":                  {"P1", write(wrote(4, MutesWord, "ben", "new", Yes))},
		"a muted thread's notification": {"P1", write(wrote(15, MutesThread, "ana", "p", Yes))},
		"a muted word in an inbox": {"P1", func(h *History) {
			h.Reads = []Read{{Span: at(10), Viewer: "ben", Surface: Elsewhere, Notified: true, Posts: read(h, ByID).Posts}}
			write(wrote(4, MutesWord, "ben", "new", Yes))(h)
		}},
		"a delta on its way":       {"", pushed(3, "old")},
		"a delta with an old text": {"P2", pushed(9, "old")},
		"a delta that was held up": {"", all(pushed(9, "old"), func(h *History) {
			h.Episodes = []Episode{{Span: Span{3 * time.Second, 8 * time.Second}, SlowsServers: true}}
		})},
		"an upload is lost": {"P4", func(h *History) { h.Failures[0].LostUpload = true }},
		"an old text":       {"P2", write(wrote(4, Text, "p", "", "new still"))},
		"a version goes back": {"P2", func(h *History) {
			post := &read(h, ByID).Posts[0]
			post.Span, post.Version = at(11), 1
		}},
		"an old revision":     {"P2", func(h *History) { h.BillReads[0].Bills[0] = h.BillWrites[0].Bill }},
		"a lost unsave":       {"P3", write(wrote(4, Saved, "ben", "p", No))},
		"a lost read marker":  {"P3", write(wrote(4, HasRead, "n", "", Yes))},
		"a lost post":         {"P4", func(h *History) { read(h, ByID).Posts = nil }},
		"a second post":       {"P4", func(h *History) { read(h, Profile).Posts = append(read(h, Profile).Posts, Post{ID: "twin"}) }},
		"a doubled like":      {"P4", func(h *History) { read(h, ByID).Posts[0].Likes = 2 }},
		"a doubled actor":     {"P4", func(h *History) { h.Inboxes[0].Notifications[0].Actors, h.Deltas[1].Notifications[0].Actors = 2, 2 }},
		"a lost notification": {"P4", write(wrote(4, Follows, "ben", "ana", Asked))},
		"a wrong badge":       {"P4", func(h *History) { h.Inboxes[0].Unread = 2 }},
		"a lost delta":        {"P4", func(h *History) { h.Deltas = h.Deltas[:1] }},
		"a repeated delta":    {"P4", func(h *History) { h.Deltas = append(h.Deltas, h.Deltas[1]) }},
		"a gap in the deltas": {"P4", func(h *History) { h.Deltas[1].Kind = "SYNC" }},
		"a blocked actor": {"P1", func(h *History) {
			h.Inboxes[0].Named, h.Writes = []string{"eve"}, append(h.Writes, wrote(4, Blocks, "eve", "ana", Yes))
		}},
		"a read is refused": {"P5", func(h *History) { h.Failures[0].Code = "FORBIDDEN" }},
		"a sum beside a doubt": {"P7", func(h *History) {
			h.BillWrites = append(h.BillWrites, BillWrite{at(3), Bill{"u", "USD", "5.00", 1}, "m", false})
			h.Summaries[0].Totals[0].Amount = "90071992547409.94"
		}},
		"an empty list":         {"P5", func(h *History) { read(h, Profile).Posts = nil }},
		"an internal error":     {"P5", func(h *History) { h.Failures[0].Code = "INTERNAL" }},
		"a hole in the index":   {"P6", func(h *History) { read(h, Search).Posts = nil }},
		"a sum through a float": {"P7", func(h *History) { h.Summaries[0].Totals[0].Amount = "90071992547409.92" }},
		"a trade listed twice":  {"P7", func(h *History) { h.BillReads[0].Bills = slices.Repeat(h.BillReads[0].Bills, 2) }},
	}.check(t, valid)
}

// opened has someone open a post by its id. Without an id, they find nothing.
func opened(second time.Duration, viewer, id string, shown Post) func(*History) {
	return listed(second, viewer, ByID, id, shown)
}

func listed(second time.Duration, viewer string, surface Surface, of string, shown ...Post) func(*History) {
	return func(h *History) {
		r := Read{Span: at(second), Viewer: viewer, Surface: surface, Of: of, Whole: true, Final: second >= 20}
		for _, post := range shown {
			if post.Span = r.Span; post.ID != "" {
				r.Posts = append(r.Posts, post)
			}
		}
		h.Reads = append(h.Reads, r)
	}
}

// posted creates a post whose text is its id.
func posted(second time.Duration, post Creation, audience string) func(*History) {
	return func(h *History) {
		post.Span, post.Text = at(second), post.Post
		h.Creations = append(h.Creations, post)
		if write(wrote(second, Text, post.Post, "", post.Text))(h); audience != "" {
			write(wrote(second, Audience, post.Post, "", audience))(h)
		}
	}
}

// pushed has a delta show Ana her post, before anyone has liked it if it comes early.
func pushed(second time.Duration, text string) func(*History) {
	return func(h *History) {
		since := Span{0, at(second).End}
		h.Reads = append(h.Reads, Read{Span: since, Viewer: "ana", Surface: Elsewhere, Pushed: true, Posts: []Post{{Span: since, ID: "p", Text: text, Audience: "PUBLIC", Version: 1}}})
	}
}

func TestOnlyWaitsInALoneOutageAreTimed(t *testing.T) {
	h := &History{Episodes: []Episode{{Span: Span{10, 20}, OneStoreDown: true}, {Span: Span{21, 30}}}, Waits: []Span{{1, 2}, {8, 11}, {19, 23}, {22, 29}}}
	if waits := WaitsInOutages(h); !slices.Equal(waits, []time.Duration{3}) {
		t.Errorf("got %v", waits)
	}
}
