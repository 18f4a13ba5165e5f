package writers

import (
	"cmp"
	"context"
	"time"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/notify"
	"github.com/refract/refract/writers/txn"
)

// Servers keep each viewer's mutes in memory, and look for every word in every post of a page.
const maxMutedWords, maxMutedThreads = 200, 1000

// Mutes writes muted words and threads. A nil until means for good.
type Mutes struct {
	DB      *pg.DB
	Inboxes notify.Inboxes
}

// SetWord takes a word, a phrase or a hashtag. Spellings that search does not tell apart are one mute.
func (w Mutes) SetWord(ctx context.Context, phrase string, muted bool, until *time.Time) error {
	folded, err := social.FoldPhrase(phrase)
	if err != nil {
		return err
	}
	return w.change(ctx, muted, until, func(tx *txn.Tx) error {
		if !muted {
			return db.New(tx).UnmuteWord(ctx, tx.Viewer, folded)
		}
		return db.New(tx).MuteWord(ctx, db.MuteWordParams{UserID: tx.Viewer, Folded: folded, Phrase: text.Trim(phrase), EndsAt: until})
	})
}

// SetThread takes any post of the thread. Undoing it needs no permission to read that.
func (w Mutes) SetThread(ctx context.Context, id social.PostID, muted bool, until *time.Time) error {
	return w.change(ctx, muted, until, func(tx *txn.Tx) error {
		if !muted {
			return db.New(tx).UnmuteThread(ctx, tx.Viewer, id)
		}
		post, err := publishedPost(ctx, tx, "postId", id)
		if err != nil {
			return err
		}
		return db.New(tx).MuteThread(ctx, tx.Viewer, cmp.Or(post.Post.RootID, id), until)
	})
}

func (w Mutes) change(ctx context.Context, mutes bool, until *time.Time, write func(*txn.Tx) error) error {
	if mutes && until != nil && until.Before(time.Now()) {
		return fault.BadInput("until", "until is in the past")
	}
	return txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		first := db.New(tx.Deferred())
		if err := cmp.Or(first.LockMutes(ctx, tx.Viewer), first.DropEndedMutes(ctx, tx.Viewer), write(tx)); err != nil || !mutes {
			return err
		}
		count, err := db.New(tx).CountMutes(ctx, tx.Viewer)
		if err != nil || count.Words > maxMutedWords || count.Threads > maxMutedThreads {
			return cmp.Or(err, fault.LimitExceeded("at most %d words and %d threads can be muted at once", maxMutedWords, maxMutedThreads))
		}
		return w.Inboxes.WithdrawMuted(ctx, tx, tx.Viewer)
	})
}
