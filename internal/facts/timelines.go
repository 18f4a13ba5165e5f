package facts

import (
	"fmt"
	"slices"
	"sort"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
)

const (
	// timelineLength is how many of a source's newest activities are shared. Past them, each reader loads their own stretches of as many.
	timelineLength = 100
	// mostReposts is how many of a post's reposts are shared. With more, each reader loads those of the people whom they follow.
	mostReposts = 50
)

// Activity is a post or a repost, at its time.
type Activity struct {
	At       rule.Instant
	PostID   social.PostID
	IsRepost bool
}

func (a Activity) Position() page.Position { return page.Position{Key: int64(a.At), ID: a.PostID} }

// timeline is newest first.
type timeline []Activity

// unpack reads each activity's time, post and kind.
func (t *timeline) unpack(encoded []byte) {
	const size = 8 + 8 + 1
	*t = make(timeline, 0, len(encoded)/size)
	for one := range slices.Chunk(encoded, size) {
		*t = append(*t, Activity{instantIn(one), integerIn(one[8:16]), one[16] == 1})
	}
}

// timelines are the kinds of fact for one kind of source. Most sources add little to a page, so a short head is tried first.
type timelines struct {
	head, whole, older kind[timeline]
	headLength         int
}

// defineTimelines takes a query for the (at, post_id, is_repost) of the source k.id, in any order.
func defineTimelines(name string, headLength int, activities string) *timelines {
	stretch := func(suffix string, use use, where string, length int) kind[timeline] {
		return define(definition{name: name + suffix, use: use, isLarge: use == once, query: fmt.Sprintf(`
			SELECT coalesce(string_agg(timestamptz_send(at) || int8send(post_id) || boolsend(is_repost), ''), '')
			FROM (SELECT * FROM (%s) a (at, post_id, is_repost) WHERE %s ORDER BY at DESC, post_id DESC LIMIT %d) newest`,
			activities, where, length)}, func(t *timeline) int { return 24 * len(*t) })
	}
	return &timelines{
		stretch("_head", fresh, "true", headLength),
		stretch("_timeline", fresh, "true", timelineLength),
		stretch("_past_tail", once, "(at, post_id) < ('epoch'::timestamptz + k.other * interval '1 microsecond', k.third)", timelineLength),
		headLength,
	}
}

func (t *timelines) keys(id, _ int64) []key { return []key{t.head.key(id, 0), t.whole.key(id, 0)} }

const publishedRoots = `SELECT published_at, id, false FROM posts WHERE status = 'PUBLISHED' AND root_id IS NULL`

var (
	// It leaves out the posts that no follower may see, so that they use none of a page's scan budget.
	// The planner uses the partial index reposts_by_user only if created_at is compared with something.
	personTimelines = defineTimelines("person", 4, `(`+publishedRoots+` AND author_id = k.id AND visibility <> 'PRIVATE'
			AND (SELECT status FROM users WHERE id = k.id) = 'ACTIVE' ORDER BY 1 DESC, 2 DESC)
		UNION ALL (SELECT created_at, post_id, true FROM reposts WHERE user_id = k.id AND created_at > '-infinity' ORDER BY 1 DESC, 2 DESC)`)
	ownTimelines       = defineTimelines("own", 30, publishedRoots+` AND author_id = k.id`)
	communityTimelines = defineTimelines("community", 30, publishedRoots+` AND community_id = k.id
		AND NOT (SELECT is_deleted OR is_taken_down FROM communities WHERE id = k.id)`)
)

// Source is whose timeline is read.
type Source struct {
	timelines *timelines
	id        int64
}

// OfPerson is a person's posts and reposts, as their followers get them. It includes reposts that have ended.
func OfPerson(id social.UserID) Source { return Source{personTimelines, id} }

// OfSelf is the posts that a person gets of their own.
func OfSelf(id social.UserID) Source { return Source{ownTimelines, id} }

func OfCommunity(id social.CommunityID) Source { return Source{communityTimelines, id} }

// Stretch is a part of a timeline, newest first.
type Stretch struct {
	Activities []Activity
	// IsCut says that older ones may follow.
	IsCut bool
	// IsPastTail says that it is older than the shared part.
	IsPastTail bool
}

// Timeline returns the next activities after a position. There are none only at the source's end.
func (v *View) Timeline(source Source, after page.Position) Stretch {
	t := source.timelines
	found := t.head.of(v, source.id).after(after, t.headLength)
	if len(found.Activities) == 0 && found.IsCut {
		found = t.whole.of(v, source.id).after(after, timelineLength)
	}
	if len(found.Activities) == 0 && found.IsCut {
		found = t.older.under(v, key{int64(t.older), source.id, after.Key, after.ID}, "").after(after, timelineLength)
		found.IsPastTail = true
	}
	return found
}

func (t *timeline) after(position page.Position, length int) Stretch {
	if t == nil {
		return Stretch{}
	}
	all := *t
	return Stretch{Activities: all[sort.Search(len(all), func(i int) bool { return all[i].Position().Less(position) }):], IsCut: len(all) == length}
}

// Repost is one person's, of one post. EndedAt is Never until it is undone.
type Repost struct {
	UserID      social.UserID
	At, EndedAt rule.Instant
	// CreatedIn is the transaction that made it.
	CreatedIn uint64
}

type repostList struct{ Reposts []Repost }

const repostRows = `SELECT ROW(user_id, created_at, ended_at, created_in) FROM reposts`

var (
	reposts = define(definition{name: "reposts", use: fresh, query: fmt.Sprintf(`
		SELECT ROW(ARRAY(%s WHERE post_id = k.id ORDER BY user_id, id LIMIT %d))`, repostRows, mostReposts)},
		func(l *repostList) int { return 32 * len(l.Reposts) })
	followedReposts = define[repostList](definition{name: "followed_reposts", use: once, isLarge: true, query: `
		SELECT ROW(ARRAY(` + repostRows + ` WHERE post_id = k.id AND user_id = ANY (ARRAY(SELECT followee_id FROM follows WHERE follower_id = k.other))))`}, nil)
)

// Reposts returns a post's reposts, in any order: at least those of the people whom a viewer follows.
func (v *View) Reposts(viewer social.UserID, id social.PostID) []Repost {
	found := lo.FromPtr(reposts.of(v, id)).Reposts
	if len(found) == mostReposts {
		return lo.FromPtr(followedReposts.ofPair(v, id, viewer)).Reposts
	}
	return found
}
