package writers

import (
	"context"
	"sync/atomic"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

const maxTerms = 1000

// Terms holds the admins' list of terms that refuse a post or send it to the queue.
type Terms struct {
	DB    *pg.DB
	known atomic.Pointer[termList]
}

type termList struct {
	stamp int64
	terms []db.ScreenedTerm
}

// Set adds or changes a term, or without an action removes it.
func (t *Terms) Set(ctx context.Context, phrase string, action *social.TermAction) error {
	if err := auth.From(ctx).Require(auth.Admin); err != nil {
		return err
	}
	folded, err := social.FoldPhrase(phrase)
	if err != nil {
		return err
	}
	return txn.Run(ctx, t.DB, func(tx *txn.Tx) error {
		queries := db.New(tx)
		if action == nil {
			return queries.DeleteTerm(ctx, folded)
		}
		// Its trigger takes a lock, so the count below misses no other admin's term.
		if err := queries.SetTerm(ctx, folded, text.Trim(phrase), *action); err != nil {
			return err
		}
		terms, err := queries.Terms(ctx)
		if len(terms) > maxTerms {
			return fault.LimitExceeded("the list holds at most %d terms", maxTerms)
		}
		return err
	})
}

// screened is a text that the viewer has just written.
type screened struct {
	id        social.PostID
	version   int64
	community social.CommunityID
	content   social.Content
	wording   social.Wording
	// isShown is false while nobody else can read it, which keeps it out of the queue.
	isShown bool
}

// screen does not say which term it refuses, since that would help to get round the list.
func (t *Terms) screen(ctx context.Context, tx *txn.Tx, post screened) error {
	list := t.known.Load()
	if list == nil || list.stamp != tx.TermsStamp {
		// These are no older than the stamp. If they are newer, the next stamp has them read again.
		terms, err := db.New(tx).Terms(ctx)
		if err != nil {
			return err
		}
		list = &termList{tx.TermsStamp, terms}
		t.known.Store(list)
	}
	var toReview *string
	for _, term := range list.terms {
		switch {
		case !post.wording.Holds(term.Folded):
		case term.Action == social.Refuse:
			return fault.BadInput("text", "the post holds a term that this site does not allow")
		default:
			toReview = new("It holds the screened term: " + term.Phrase)
		}
	}
	if toReview == nil || !post.isShown {
		return nil
	}
	_, err := file(ctx, tx, 0, reported{ident.Post.Format(post.id), tx.Viewer, post.community, post.version, post.content.Transcript()}, social.OtherReason, toReview)
	return err
}
