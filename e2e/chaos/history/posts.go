package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func YesIf(holds bool) string {
	if holds {
		return Yes
	}
	return No
}

// shownPosts judges what a read held.
func (j *judge) shownPosts(read Read) {
	seen := map[string]bool{}
	for _, shown := range read.Posts {
		broke := func(promise, what string, args ...any) {
			j.broke(promise, shown.Span, "%s was shown %s (%s %s) "+what, append([]any{read.Viewer, shown.ID, read.Surface, read.Of}, args...)...)
		}
		post, known := j.posts[shown.ID]
		if !known {
			if !j.wentUnanswered(shown) {
				broke("P4", "which no createPost returned: %q", shown.Text)
			}
			continue
		}
		if seen[shown.ID] && read.Surface != Elsewhere && read.Surface != Favorites { // a favorite that is saved again moves
			broke("P4", "twice")
		}
		seen[shown.ID] = true
		if !j.isShown(maybe, read, post, shown.Span) {
			broke("P1", "after it was hidden from them, or lost")
		}
		if !j.is(maybe, Fact{Kind: Text, A: shown.ID}, shown.Text, shown.Span) || !j.mayShowAudience(post, shown) {
			broke("P2", "as it no longer was: %s, %q", shown.Audience, shown.Text)
		}
		if !j.is(maybe, Fact{Kind: Private, A: post.Author}, YesIf(shown.AuthorIsPrivate), shown.Span) {
			broke("P2", "with its author as they no longer were")
		}
		for kind, value := range map[Kind]bool{Likes: shown.Liked, Reposts: shown.Reposted, Saved: shown.Saved} {
			if !j.is(maybe, Fact{kind, read.Viewer, shown.ID}, YesIf(value), shown.Span) {
				broke("P3", "with %q %t, against their own writes", kind, value)
			}
		}
		switch {
		case read.Surface == Search && !hasWord(shown.Text, read.Of):
			broke("P2", "for a word that it does not hold: %q", shown.Text)
		case j.belongs(maybe, read, post, shown.Span):
		case read.Surface == Favorites:
			broke("P3", "after they had removed it")
		default:
			broke("P2", "where it does not belong: %q", shown.Text)
		}
		for kind, count := range map[Kind]int{Likes: shown.Likes, Reposts: shown.Reposts} {
			if least, most := j.reactions(surely, kind, shown.ID, shown.Span), j.reactions(maybe, kind, shown.ID, shown.Span); count < least || count > most {
				broke("P4", "with %d %s, not %d to %d", count, kind, least, most)
			}
		}
		if least, most := j.replyCount(surely, shown.ID, shown.Span), j.replyCount(maybe, shown.ID, shown.Span); shown.Replies < least || shown.Replies > most {
			broke("P4", "with %d replies, not %d to %d", shown.Replies, least, most)
		}
	}
}

// wentUnanswered reports whether a post may be from an attempt whose answer never came. A retry returns the
// same id, unless it is refused, or a restore has taken the post and its idempotency key away.
func (j *judge) wentUnanswered(shown Post) bool {
	return slices.ContainsFunc(j.history.Creations, func(post Creation) bool {
		return post.Text == shown.Text && (post.Post == "" || j.during(post.Span) && shown.Begin <= post.End)
	})
}

func (j *judge) isShown(how mode, read Read, post Creation, at Span) bool {
	if read.Surface == ByID {
		return j.opens(how, read.Viewer, post, at)
	}
	if (read.Surface == Feed || read.Surface == Search || read.Notified) && !j.unmuted(how, read.Viewer, post, at) {
		return false
	}
	return j.sees(how, read.Viewer, post, how == surely || read.Surface != Elsewhere && read.Surface != Favorites, at)
}

// mayShowAudience allows a reply its root's audience, or the narrower one that it was written for.
func (j *judge) mayShowAudience(post Creation, shown Post) bool {
	return slices.Contains(j.audiences(j.root(post), shown.Span), shown.Audience) || shown.Audience == "FOLLOWERS" && j.keptBy(maybe, post, shown.Span).few
}

func hasWord(text, word string) bool { return slices.Contains(strings.Fields(text), word) }

// belongs reports whether a post belongs in a list, regardless of who may see it.
func (j *judge) belongs(how mode, read Read, post Creation, at Span) bool {
	switch read.Surface {
	case ByID:
		return post.Post == read.Of
	case Profile:
		return post.Author == read.Of && post.Parent == ""
	case Community:
		return post.Community == read.Of
	case Thread:
		return post.Parent == read.Of
	case Favorites:
		return j.isSet(how, Fact{Saved, read.Viewer, post.Post}, at)
	case Search:
		return holds(how, j.values(Fact{Kind: Text, A: post.Post}, at), func(text string) bool { return hasWord(text, read.Of) })
	case Feed:
		return post.Parent == "" && (j.isFollowed(how, read.Viewer, post, at) || slices.ContainsFunc(j.people, func(reposter string) bool {
			return j.isSet(how, Fact{Reposts, reposter, post.Post}, at) && j.isSet(how, Fact{Follows, read.Viewer, reposter}, at) && j.hears(how, read.Viewer, reposter, at)
		}))
	default:
		return how == maybe
	}
}

// isFollowed reports whether a post is in a feed without a repost.
func (j *judge) isFollowed(how mode, viewer string, post Creation, at Span) bool {
	return post.Author == viewer || j.isSet(how, Fact{Follows, viewer, post.Author}, at) || j.isSet(how, circle(viewer, post), at)
}

// versions compares all reads of a post, by any viewer on any server. Only a restore may lower its version.
func (j *judge) versions() {
	sightings := map[string][]Post{}
	for _, read := range j.history.Reads {
		for _, post := range read.Posts {
			sightings[post.ID] = append(sightings[post.ID], post)
		}
	}
	for id, all := range sightings {
		first := map[int]Post{}
		slices.SortFunc(all, func(a, b Post) int { return cmp.Compare(a.End, b.End) })
		for _, post := range all {
			if j.during(post.Span) {
				continue
			}
			maps.DeleteFunc(first, func(_ int, earlier Post) bool { return j.mayUndo(earlier.Span, post.Span) })
			for version, earlier := range first {
				if version > post.Version && earlier.End < post.Begin {
					j.broke("P2", post.Span, "%s went back from version %d to %d", id, version, post.Version)
				}
			}
			if earlier, ok := first[post.Version]; !ok {
				first[post.Version] = post
			} else if earlier.Text != post.Text {
				j.broke("P2", post.Span, "version %d of %s was both %q and %q", post.Version, id, earlier.Text, post.Text)
			}
		}
	}
}
