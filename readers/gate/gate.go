// Package gate decides what a viewer may see. It applies the rule to a batch of ids, on facts from behind
// the read barrier, and then loads the cards of the visible ones, at the versions that those facts name.
package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/projections/cards"
)

// Gate is the only way to a post or a person. A page is already a batch, so it calls the gate directly; single fields go through loaders.
type Gate struct {
	Main      *pg.DB
	Facts     *facts.Barrier
	Cursors   *page.Sealer
	postCards *cards.Store[*cards.Post]
	userCards *cards.Store[*cards.User]
	PostByID  *load.Loader[social.PostID, Result[Post]]
	user      *load.Loader[social.UserID, Result[User]]
	handle    *load.Loader[string, social.UserID]
	// Replying is loaded apart, since a feed seldom asks for it.
	Replying *load.Loader[social.PostID, Replying]
	// FollowsViewer is loaded apart, since it costs a look-up for each person and few queries ask for it.
	FollowsViewer *load.Loader[social.UserID, bool]
	// These two also load what is hidden, for admins and moderators.
	reviewedPost *load.Loader[social.PostID, Result[Post]]
	reviewedUser *load.Loader[social.UserID, Result[User]]
}

func NewGate(main *pg.DB, barrier *facts.Barrier, cursors *page.Sealer, postCards *cards.Store[*cards.Post], userCards *cards.Store[*cards.User]) *Gate {
	g := &Gate{Main: main, Facts: barrier, Cursors: cursors, postCards: postCards, userCards: userCards}
	g.PostByID, g.user, g.handle, g.FollowsViewer = load.New(g.Posts), load.New(g.Users), load.New(g.holders), load.New(g.followers)
	g.reviewedPost, g.reviewedUser, g.Replying = load.New(g.postsToReview), load.New(g.usersToReview), load.New(g.replying)
	return g
}

// Result is the gate's decision on one id. The zero value means that it has no row.
type Result[T any] struct {
	// Visible is nil when the thing is hidden.
	Visible  *T
	HiddenAs page.Reason
	// Visibility is set for a hidden post.
	Visibility social.Visibility
	// InOpenThread is set for a reply, hidden or not, whose thread the viewer may read.
	InOpenThread bool
	// IsOpen is set for a published post that the viewer may take part in.
	IsOpen bool
	// Muting is set for a post.
	Muting rule.Muting
	// mayReview is set if the viewer, as an admin or a moderator, may open the hidden item by its id.
	mayReview bool
}

func (s Result[T]) Reason() page.Reason {
	if s.Visible == nil && s.HiddenAs == "" {
		return page.Deleted
	}
	return s.HiddenAs
}

func (s Result[T]) Verdict() page.On[*T] { return page.Admit(s.Visible, s.Reason()) }

var errCardChanged = errors.New("a card changed after it was gated")

var gateFailures = telemetry.Counter("gate_failures_total", "Batches that the gate could not check, and so did not show.")

// cardSource is where the cards of a verdict come from: its view and the caches, or with a snapshot only that.
type cardSource struct {
	view     *facts.View
	snapshot *pg.Conn
}

// judgeAndShow reaches verdicts, and then loads their cards. If an edit commits between
// the two, show fails with errCardChanged, and both are done again in one snapshot.
func judgeAndShow[J, S any](
	ctx context.Context, g *Gate, judge func(v *facts.View, viewer social.UserID) J, show func(J, cardSource) (S, error),
) (shown S, err error) {
	subject := auth.From(ctx).Subject
	var from cardSource
	read := func(v *facts.View) J {
		from.view = v
		return judge(v, v.Viewer(subject))
	}
	judged, err := facts.Read(ctx, g.Facts, read, g.postCards.WithFacts, g.userCards.WithFacts)
	if err == nil {
		shown, err = show(judged, from)
	}
	if errors.Is(err, errCardChanged) {
		err = g.Main.Snapshot(ctx, func(conn pg.Conn) (err error) {
			if judged, err = facts.Load(ctx, conn, read); err == nil {
				shown, err = show(judged, cardSource{snapshot: &conn})
			}
			return err
		})
	}
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		gateFailures.WithLabelValues().Inc()
	}
	return shown, err
}

func cardKey(id int64, at rule.Revisions) cards.Key {
	return cards.Key{ID: id, Version: at.Version, Stamp: at.Stamp}
}

// cardsAt returns a card for each key, at exactly that version.
func cardsAt[C cards.Card](ctx context.Context, store *cards.Store[C], from cardSource, keys []cards.Key) (map[cards.Key]C, error) {
	if from.snapshot != nil {
		built, err := store.Build(ctx, *from.snapshot, xslices.Map(keys, func(key cards.Key) int64 { return key.ID }))
		return lo.KeyBy(built, C.CardKey), err
	}
	found, err := store.Load(ctx, keys, from.view)
	if err == nil && slices.ContainsFunc(keys, func(key cards.Key) bool { _, ok := found[key]; return !ok }) {
		return nil, errCardChanged
	}
	return found, err
}
