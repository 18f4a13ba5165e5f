package cards

import (
	"context"
	"time"

	"github.com/samber/lo"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections/cards/db"
)

// User is shared between requests, and never changed.
type User struct {
	Key            `bson:",inline"`
	social.Profile `bson:",inline"`
	Deleted        bool
	CreatedAt      time.Time
}

func (u *User) projected() bool { return !u.Deleted }

func (u *User) Bytes() int {
	return 500 + len(u.DisplayName) + len(u.Bio) + len(lo.FromPtr(u.Attributes))
}

// Users builds user cards.
var Users = Source[*User]{
	Kind: ident.User, Topic: event.Users, shape: 1,
	scan: func(ctx context.Context, conn pg.Conn, after int64, limit int) ([]int64, error) {
		return db.New(conn).UserIDs(ctx, after, limit)
	},
	Build: func(ctx context.Context, conn pg.Conn, ids []int64) ([]*User, error) {
		rows, err := db.New(conn).UsersByID(ctx, ids)
		return xslices.Map(rows, func(row db.UsersByIDRow) *User {
			return &User{
				Key: Key{row.ID, row.Version, row.Stamp}, Deleted: row.Status == social.Deleted, CreatedAt: row.CreatedAt,
				Profile: social.Profile{
					Handle: row.Handle, DisplayName: row.DisplayName, Bio: row.Bio, AvatarURL: row.AvatarURL, IsPrivate: row.IsPrivate, Attributes: row.Attributes,
				},
			}
		}), err
	},
	WithFacts: facts.PeopleWith[User](`ROW(ROW(id, version, stamp), ROW(handle, display_name, bio, avatar_url, is_private, attributes), status = 'DELETED', created_at)`),
}
