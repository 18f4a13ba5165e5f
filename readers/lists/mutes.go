package lists

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

type MutedWord struct {
	Phrase string
	Until  *time.Time
}

// MutedWords lists the viewer's, the latest first.
func MutedWords(ctx context.Context, g *gate.Gate) ([]MutedWord, error) {
	viewer, err := g.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.New(g.Main).MutedWords(ctx, viewer)
	return xslices.Map(rows, func(row db.MutedWordsRow) MutedWord { return MutedWord{row.Phrase, row.EndsAt} }), err
}

type MutedThread struct {
	Root  gate.PostResult
	Until *time.Time
}

type mutedRoot struct {
	page.Position
	until *time.Time
}

// MutedThreads lists the viewer's, the latest first.
func MutedThreads(ctx context.Context, g *gate.Gate, request page.Request) (*page.Of[*MutedThread], error) {
	viewer, err := g.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	return page.ListOf[mutedRoot, *MutedThread]{
		Scope: g.Cursors.Scope("muted threads", viewer),
		Fetch: func(ctx context.Context, after *mutedRoot, limit int) ([]mutedRoot, error) {
			from := lo.FromPtrOr(after, mutedRoot{Position: page.Top})
			rows, err := db.New(g.Main).MutedThreads(ctx, db.MutedThreadsParams{UserID: viewer, At: from.Time(), RootID: from.ID, Most: limit})
			return xslices.Map(rows, func(row db.MutedThreadsRow) mutedRoot {
				return mutedRoot{page.At(row.CreatedAt, row.RootID), row.EndsAt}
			}), err
		},
		Admit: func(ctx context.Context, roots []mutedRoot) ([]page.On[*MutedThread], error) {
			posts, err := g.Posts(ctx, xslices.Map(roots, func(r mutedRoot) int64 { return r.ID }))
			return xslices.Map(roots, func(r mutedRoot) page.On[*MutedThread] {
				return page.Admit(&MutedThread{gate.OrPlaceholder(r.ID, posts[r.ID]), r.until}, "")
			}), err
		},
	}.Fill(ctx, request)
}
