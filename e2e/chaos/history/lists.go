package history

import (
	"slices"
	"time"
)

// access judges whether a private list was refused to the right people.
func (j *judge) access(read Read) {
	switch {
	case read.Surface != Profile && read.Surface != Community, read.Absent:
	case read.Forbidden && j.readsList(surely, read):
		j.broke("P5", read.Span, "%s was refused the posts of %s", read.Viewer, read.Of)
	case !read.Forbidden && !j.readsList(maybe, read):
		j.broke("P1", read.Span, "%s was given the posts of %s, which is private", read.Viewer, read.Of)
	}
}

// missingPosts judges what a read left out.
func (j *judge) missingPosts(read Read) {
	if read.Forbidden || read.Absent {
		return
	}
	shown := map[string]bool{}
	for _, post := range read.Posts {
		shown[post.ID] = true
	}
	candidates, reach := j.history.Creations, j.reach(read)
	if read.Surface == ByID {
		candidates = []Creation{j.posts[read.Of]}
	}
	for _, post := range candidates {
		if post.End >= read.Begin || post.Begin <= reach || shown[post.Post] || !j.belongs(surely, read, post, read.Span) || !j.isDue(read, post) ||
			!j.isShown(surely, read, post, read.Span) {
			continue
		}
		promise := "P4"
		switch {
		case read.Surface == Search:
			promise = "P6" // whose index is wiped and rebuilt along the way
		case len(read.Posts) == 0 && read.Surface != ByID:
			promise = "P5"
		case post.Author == read.Viewer || read.Surface == Favorites:
			promise = "P3"
		}
		j.broke(promise, read.Span, "%s did not find %s (%s %s)", read.Viewer, post.Post, read.Surface, read.Of)
	}
}

// reach returns the time after which a list must show every post. If it was not read to its end, that is the time of its last post.
func (j *judge) reach(read Read) time.Duration {
	if read.Whole {
		return -1
	}
	if read.Surface == Favorites || read.Surface == Thread { // which are in other orders
		return forever
	}
	for _, shown := range slices.Backward(read.Posts) {
		// A repost puts a post higher in a feed than its own time would.
		reposted := slices.ContainsFunc(j.people, func(person string) bool { return len(j.writes[Fact{Reposts, person, shown.ID}]) > 0 })
		if post, known := j.posts[shown.ID]; known && (read.Surface != Feed || !reposted) {
			return post.End
		}
	}
	return forever
}

// isDue allows for the lists in which a post appears only after a delay.
func (j *judge) isDue(read Read, post Creation) bool {
	switch read.Surface {
	case Search: // whose index learns of a wider audience in the background, and of a restore or an upgrade while it says that it is delayed
		of := func(kind Kind) []Write { return j.writes[Fact{Kind: kind, A: post.Author}] }
		wasHidden := slices.ContainsFunc(slices.Concat(of(Private), of(Suspended), of(Deleted)), func(write Write) bool {
			return write.Value == Yes && (read.Delayed || !j.undid(write.Span, read.Span))
		})
		return read.Final && !j.is(maybe, Fact{Kind: Audience, A: j.root(post).Post}, "PRIVATE", read.Span) ||
			read.Indexed && !wasHidden && (!read.Delayed || !j.history.IsUpgraded)
	case Feed: // in which a repost's place can move during a walk
		return post.Author == read.Viewer || read.Final || j.isFollowed(surely, read.Viewer, post, read.Span)
	default:
		return true
	}
}
