package feed

import (
	"context"
	"errors"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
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
	if errors.Is(err, fault.ErrSignInRequired) || errors.Is(err, fault.ErrProfileRequired) { // FOR_YOU needs neither
		return false, nil
	}
	return count > 0, err
}

// NewPostCount counts the posts of others that the feed has gained since the first page of a cursor.
func (f Feeds) NewPostCount(ctx context.Context, cursor string) (int, error) {
	first, err := f.pinOf(ctx, &cursor)
	if err != nil {
		return 0, err
	}
	return f.countSince(ctx, first, maxNewPostCount)
}

// pinOf is that of this moment if there is no cursor.
func (f Feeds) pinOf(ctx context.Context, cursor *string) (first pin, err error) {
	switch {
	case cursor == nil || !auth.From(ctx).SignedIn():
		return gate.ReadAsViewer(ctx, f.Gate, func(v *facts.View, _ social.UserID) pin { return pinAt(v.Began()) })
	case !page.OpenCarry(f.scope(ctx, FollowingKind), *cursor, &first) && !page.OpenCarry(f.scope(ctx, ForYouKind), *cursor, &first):
		return first, fault.BadCursor("since")
	}
	return first, nil
}

type FeedChange struct{ NewPostCount int }

// An open feed is counted again at these intervals: the longer one once its reader knows that there is something new.
const firstNewsWithin, moreNewsWithin = 2 * time.Second, 6 * time.Second

// Changes sends the count of new posts at once, and then whenever it differs, until ctx ends. A count reads the timelines that this
// server holds anyway, so no post is fanned out to its readers.
func (f Feeds) Changes(ctx context.Context, since *string) (<-chan *FeedChange, error) {
	first, err := f.pinOf(ctx, since)
	if err != nil {
		return nil, err
	}
	count, err := f.countSince(ctx, first, maxNewPostCount)
	if err != nil {
		return nil, err
	}
	changes := make(chan *FeedChange)
	go func() {
		defer close(changes)
		for told := -1; ; {
			if count != told {
				select {
				case changes <- &FeedChange{count}:
					told = count
				case <-ctx.Done():
				}
			}
			if !loop.Pause(ctx, lo.Ternary(told == 0, firstNewsWithin, moreNewsWithin)) {
				return
			}
			if count, err = f.countSince(ctx, first, maxNewPostCount); errors.Is(err, fault.ErrProfileRequired) {
				return
			} else if err != nil { // the next count makes up for it
				count = told
			}
		}
	}()
	return changes, nil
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
