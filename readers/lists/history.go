package lists

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

type HistoryEntry struct {
	ID       string
	Post     gate.PostResult
	ViewedAt time.Time
}

// visit is a post, positioned by the time of its latest visit.
type visit struct {
	page.Position
	row int64
}

// History lists the posts that the viewer has opened, newest first. from is inclusive, and to exclusive.
func History(ctx context.Context, g *gate.Gate, from, to *time.Time, request page.Request) (*page.Of[*HistoryEntry], error) {
	viewer, err := g.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	since, top := lo.FromPtrOr(from, time.Time{}), page.At(lo.FromPtrOr(to, page.Top.Time()), 0)
	if from != nil && to != nil && to.Before(*from) {
		return nil, fault.BadInput("to", "to is before from")
	}
	return page.ListOf[visit, *HistoryEntry]{
		Scope: g.Cursors.Scope("history", viewer, since.UnixMicro(), top),
		Fetch: func(ctx context.Context, after *visit, limit int) ([]visit, error) {
			position := lo.FromPtrOr(after, visit{Position: top})
			rows, err := db.New(g.Main).Visits(ctx, db.VisitsParams{UserID: viewer, Since: since, At: position.Time(), PostID: position.ID, Most: limit})
			return xslices.Map(rows, func(row db.VisitsRow) visit { return visit{page.At(row.ViewedAt, row.PostID), row.ID} }), err
		},
		Admit: func(ctx context.Context, visits []visit) ([]page.On[*HistoryEntry], error) {
			posts, err := g.Posts(ctx, xslices.Map(visits, func(v visit) int64 { return v.ID }))
			return xslices.Map(visits, func(v visit) page.On[*HistoryEntry] {
				return page.Admit(&HistoryEntry{ident.Visit.Format(v.row), gate.OrPlaceholder(v.ID, posts[v.ID]), v.Time()}, "")
			}), err
		},
	}.Fill(ctx, request)
}
