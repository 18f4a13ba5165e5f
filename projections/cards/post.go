package cards

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections/cards/db"
)

// Post is shared between requests, and never changed.
type Post struct {
	Key      `bson:",inline"`
	AuthorID social.UserID
	Status   social.PostStatus
	// Visibility is the post's own. A reply's audience is its root's, which the gate knows.
	Visibility     social.Visibility
	CommunityID    *social.CommunityID
	ParentID       *social.PostID
	RootID         *social.PostID
	QuotedID       *social.PostID
	AncestorIDs    []social.PostID
	social.Content `bson:",inline"`
	Mentions       []social.Mention
	Hashtags       []string
	CreatedAt      time.Time
	PublishedAt    *time.Time
	EditedAt       *time.Time
	TrashedAt      *time.Time
}

func (p *Post) projected() bool { return p.Status == social.Published }

func (p *Post) Bytes() int {
	size := 500 + 8*len(p.AncestorIDs) + len(lo.FromPtr(p.ContentWarning)) + len(lo.FromPtr(p.Attributes)) + 2*len(p.Text) // hashtags and mentions repeat parts of it
	for _, media := range p.Media {
		if size += 200 + len(media.URL); media.AltText != nil {
			size += len(*media.AltText)
		}
	}
	return size
}

// Posts builds post cards.
var Posts = Source[*Post]{
	Kind: ident.Post, Topic: event.Posts, shape: 1,
	scan: func(ctx context.Context, conn pg.Conn, after int64, limit int) ([]int64, error) {
		return db.New(conn).PostIDs(ctx, after, limit)
	},
	Build: func(ctx context.Context, conn pg.Conn, ids []int64) ([]*Post, error) {
		rows, err := db.New(conn).PostsByID(ctx, ids)
		return xslices.Map(rows, func(row db.Post) *Post {
			return &Post{
				Key: Key{row.ID, row.Version, row.Stamp}, AuthorID: row.AuthorID, Status: row.Status, Visibility: row.Visibility,
				CommunityID: row.CommunityID, ParentID: row.ParentID, RootID: row.RootID, QuotedID: row.QuotedID, AncestorIDs: row.AncestorIDs,
				Content:  social.Content{Text: row.Text, Media: row.Media, ContentWarning: row.ContentWarning, Attributes: row.Attributes},
				Mentions: row.Mentions, Hashtags: row.Hashtags,
				CreatedAt: row.CreatedAt, PublishedAt: row.PublishedAt, EditedAt: row.EditedAt, TrashedAt: row.TrashedAt,
			}
		}), err
	},
	WithFacts: facts.PostsWith[Post](`ROW(ROW(id, version, stamp), author_id, status, visibility,
		community_id, parent_id, root_id, quoted_id, ancestor_ids, ROW(text, media, content_warning, attributes), mentions, hashtags, created_at, published_at, edited_at, trashed_at)`),
}
