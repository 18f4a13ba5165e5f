package feed

import (
	"context"
	"time"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/readers/gate"
)

const (
	maxNewPostCount = 99
	// mostCounted bounds the candidates that one count looks at, as the scan budget does for a page.
	mostCounted = 500
	// longestWrite is how long before its commit a post may be dated, in microseconds.
	longestWrite = rule.Instant(time.Minute / time.Microsecond)
)

// HasNewContent reports whether the feed has gained a post since its first page.
func (f Feeds) HasNewContent(ctx context.Context, connection *FeedConnection) (bool, error) {
	count, err := f.countSince(ctx, connection.pin, 1)
	return count > 0, err
}

// NewPostCount counts the posts of others that the feed has gained since the first page of a cursor.
func (f Feeds) NewPostCount(ctx context.Context, cursor string) (int, error) {
	if !auth.From(ctx).SignedIn() {
		return 0, fault.ErrSignInRequired
	}
	var first pin
	if !page.OpenCarry(f.scope(ctx, FollowingKind), cursor, &first) && !page.OpenCarry(f.scope(ctx, ForYouKind), cursor, &first) {
		return 0, fault.BadCursor("since")
	}
	return f.countSince(ctx, first, maxNewPostCount)
}

// countSince merges and judges as a refresh would, so that it counts none that a refresh would not show.
func (f Feeds) countSince(ctx context.Context, first pin, most int) (int, error) {
	return gate.ReadAsViewer(ctx, f.Gate, func(v *facts.View, viewer social.UserID) (count int) {
		scanned := 0
		for c := range (&merge{View: v, viewer: viewer, moment: v.Began().At}).after(page.Top) {
			if scanned++; count == most || scanned > mostCounted || rule.Instant(c.Key) < first.Moment-longestWrite {
				break
			}
			post := v.Judge(viewer, c.ID)
			isShown := post.HiddenAs == "" && !c.isMisplaced && BelongingOf(v, &post).Reason != ""
			// A post whose text is not loaded yet is not counted, so that one round loads the texts of all the rest too.
			if isShown && post.Post.AuthorID != viewer && first.precedes(c, post.Post) && !v.Muting(post).HidesFromLists() && !v.LacksText(c.ID) {
				count++
			}
		}
		return count
	})
}

// precedes says that the first page could not have shown a candidate: it is later, or had not committed then.
func (p pin) precedes(c candidate, post *rule.Post) bool {
	transaction := post.PublishedIn
	if c.repost != nil {
		transaction = c.repost.CreatedIn
	}
	return rule.Instant(c.Key) > p.Moment || p.Snapshot != "" && !p.Snapshot.Sees(transaction)
}
