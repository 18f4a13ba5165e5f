package feed

import (
	"iter"
	"math"

	"github.com/bradenaw/juniper/container/xheap"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
)

// mostPassed bounds how many misplaced reposts one merge passes over. Later ones go to the pager, whose scan budget then ends the page.
const mostPassed = 500

// candidate is a place in the FOLLOWING feed.
type candidate struct {
	page.Position
	// repost is what brings the post in, unless it is there for itself.
	repost      *facts.Repost
	isMisplaced bool
}

// merge is one viewer's FOLLOWING feed at one moment: a merge of the timelines that they follow. Follows and memberships that
// began after the moment do not count, and reposts that ended after it still do, so that neither disturbs paging.
type merge struct {
	*facts.View
	viewer social.UserID
	moment rule.Instant
	// isPastTail says that a timeline's shared part did not reach far enough.
	isPastTail bool
}

// stream is the part of one source that is still to be merged.
type stream struct {
	source facts.Source
	// next is its first position. Until the stream is opened, and has a stretch, it is only an upper bound.
	next page.Position
	*facts.Stretch
}

// after yields the candidates that follow a position, newest first.
func (m *merge) after(position page.Position) iter.Seq[candidate] {
	if position.Key > int64(m.moment) {
		position = page.Position{Key: int64(m.moment) + 1}
	}
	return func(yield func(candidate) bool) {
		if m.viewer == 0 {
			return
		}
		streams, passed, last := m.streams(), 0, position
		for streams.Len() > 0 {
			s := streams.Pop()
			if s.Stretch == nil {
				m.open(streams, s.source, position)
				continue
			}
			activity := s.Activities[0]
			c := candidate{Position: activity.Position()}
			if activity.IsRepost {
				c.repost = m.placingRepost(c.ID)
				c.isMisplaced = c.repost == nil || c.repost.At != activity.At
			}
			// Two sources can hold the same place: an author and a community, or two reposts at one time.
			if c.isMisplaced && passed < mostPassed {
				passed++
			} else if c.Position != last {
				if last = c.Position; !yield(c) {
					return
				}
			}
			if s.Activities = s.Activities[1:]; len(s.Activities) > 0 {
				s.next = s.Activities[0].Position()
				streams.Push(s)
			} else if s.IsCut {
				m.open(streams, s.source, c.Position)
			}
		}
	}
}

// appendAfter adds candidates until there are as many as the limit.
func (m *merge) appendAfter(found []candidate, position page.Position, limit int) []candidate {
	for c := range m.after(position) {
		if found = append(found, c); len(found) == limit {
			break
		}
	}
	return found
}

// streams opens no timeline, so only those that reach the page are read.
func (m *merge) streams() xheap.Heap[stream] {
	sources := m.Sources(m.viewer)
	streams := make([]stream, 0, 1+len(sources.Followed)+len(sources.Memberships))
	add := func(source facts.Source, newest rule.Instant) {
		streams = append(streams, stream{source: source, next: page.Position{Key: int64(newest), ID: math.MaxInt64}})
	}
	add(facts.OfSelf(m.viewer), rule.Never)
	for i, newest := range m.NewestOf(sources.Followed) {
		if person := sources.Followed[i]; newest != rule.Always && m.hadBegun(sources.FollowedAt[i]) && !sources.Mutes(person) {
			add(facts.OfPerson(person), newest)
		}
	}
	for _, membership := range sources.Memberships {
		if m.hadBegun(membership.JoinedAt) {
			add(facts.OfCommunity(membership.CommunityID), rule.Never)
		}
	}
	return xheap.New(func(a, b stream) bool { return b.next.Less(a.next) }, streams)
}

// open adds what a source has after a position, if anything.
func (m *merge) open(streams xheap.Heap[stream], source facts.Source, after page.Position) {
	found := m.Timeline(source, after)
	if m.isPastTail = m.isPastTail || found.IsPastTail; len(found.Activities) > 0 {
		streams.Push(stream{source, found.Activities[0].Position(), &found})
	}
}

func (m *merge) hadBegun(at rule.Instant) bool { return at != rule.Never && at <= m.moment }

func (m *merge) follows(person social.UserID) bool {
	tie := m.Tie(m.viewer, person)
	return tie.Follows && m.hadBegun(tie.FollowedAt) && !tie.Mutes
}

// placingRepost is the repost at which a post stands, if any. A post appears once, at its earliest activity.
func (m *merge) placingRepost(id social.PostID) *facts.Repost {
	post, reposts := m.Post(id), m.Reposts(m.viewer, id)
	if post == nil || post.Status != social.Published || post.RootID != 0 || post.AuthorID == m.viewer || m.follows(post.AuthorID) {
		return nil
	}
	if post.CommunityID != 0 {
		if member := m.Membership(m.viewer, post.CommunityID); member != nil && m.hadBegun(member.JoinedAt) {
			return nil
		}
	}
	return earliest(reposts, func(r facts.Repost) bool {
		return (r.EndedAt == rule.Never || r.EndedAt > m.moment) && m.follows(r.UserID)
	})
}

func earliest(reposts []facts.Repost, counts func(facts.Repost) bool) (first *facts.Repost) {
	for i, repost := range reposts {
		if (first == nil || repost.At < first.At) && counts(repost) {
			first = &reposts[i]
		}
	}
	return first
}

// Newest is the first candidate of a viewer's FOLLOWING feed, or 0.
func Newest(v *facts.View, viewer social.UserID) social.PostID {
	for c := range (&merge{View: v, viewer: viewer, moment: v.Began().At}).after(page.Top) {
		return c.ID
	}
	return 0
}
