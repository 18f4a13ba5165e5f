package lists

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

// PostVersion is what a post said before an edit.
type PostVersion struct {
	social.Content
	Version    int64
	ReplacedAt time.Time
}

// Versions reads posts' earlier versions, the latest first.
type Versions struct {
	list indexed[*page.Edge[*PostVersion]]
}

func NewVersions(g *gate.Gate) Versions {
	queries := db.New(g.Main)
	return Versions{newIndexed(g, "versions", newestFirst, queries.Versions, func(ctx context.Context, entries []entry) ([]page.On[*PostVersion], error) {
		rows, err := queries.VersionsByKey(ctx, xslices.Map(entries, func(e entry) int64 { return e.Parent }), entryIDs(entries))
		found := lo.SliceToMap(rows, func(row db.PostVersion) ([2]int64, *PostVersion) {
			content := social.Content{Text: row.Text, Media: g.WithLinks(ctx, row.Media, true), ContentWarning: row.ContentWarning}
			return [2]int64{row.PostID, row.Version}, &PostVersion{content, row.Version, row.ReplacedAt}
		})
		return xslices.Map(entries, func(e entry) page.On[*PostVersion] {
			return gate.Result[PostVersion]{Visible: found[[2]int64{e.Parent, e.ID}]}.Verdict()
		}), err
	})}
}

func (v Versions) Of(ctx context.Context, post *gate.Post, request page.Request) (*page.Of[*PostVersion], error) {
	if !post.OpensVersions {
		return nil, fault.Forbidden("only its author, its community's moderators and admins see a post's earlier versions")
	}
	return v.list.of(ctx, post.ID, request)
}
