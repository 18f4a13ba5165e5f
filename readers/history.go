package readers

import (
	"context"
	"time"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/optional"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/db"
)

type HistoryEntry struct {
	ID       string
	Post     PostResult
	ViewedAt time.Time
}

// visit marks a post by the time of its latest visit.
type visit struct {
	page.Mark
	row int64
}

// History lists the posts that the viewer has opened, newest first: from an instant on and up to another, which is not included.
func History(ctx context.Context, gate *Gate, from, to *time.Time, request page.Request) (*page.Of[*HistoryEntry], error) {
	viewer, err := gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	since, top := optional.Or(from, time.Time{}), page.At(optional.Or(to, page.Top.Time()), 0)
	if from != nil && to != nil && to.Before(*from) {
		return nil, fault.BadInput("to", "to is before from")
	}
	return page.ListOf[visit, *HistoryEntry]{
		Scope: gate.cursors.Scope("history", viewer, since.UnixMicro(), top),
		Fetch: func(ctx context.Context, after *visit, limit int) ([]visit, error) {
			position := optional.Or(after, visit{Mark: top})
			rows, err := db.New(gate.main).Visits(ctx, db.VisitsParams{UserID: viewer, Since: since, At: position.Time(), PostID: position.ID, Most: limit})
			return each.To(rows, func(row db.VisitsRow) visit { return visit{page.At(row.ViewedAt, row.PostID), row.ID} }), err
		},
		Admit: admitAll(func(ctx context.Context, visits []visit) ([]*HistoryEntry, error) {
			posts, err := gate.posts(ctx, each.To(visits, func(v visit) int64 { return v.ID }))
			return each.To(visits, func(v visit) *HistoryEntry {
				return &HistoryEntry{ident.Visit.Format(v.row), orPlaceholder(v.ID, posts[v.ID]), v.Time()}
			}), err
		}),
	}.Fill(ctx, request)
}
