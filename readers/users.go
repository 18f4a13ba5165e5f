package readers

import (
	"context"
	"slices"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections/cards"
	"github.com/refract/refract/readers/db"
)

// User is a person as the viewer sees them.
type User struct {
	*cards.User
	FollowerCount     int
	FollowingCount    int
	ViewerFollowState social.FollowState
	FollowsViewer     bool
	ViewerHasBlocked  bool
	ViewerHasMuted    bool
	// waived is set for someone who is hidden, and shown only because a list makes an exception.
	waived bool
}

func (u *User) GlobalID() string { return ident.User.Format(u.ID) }

// User is nil for a person who is hidden or does not exist.
func (g *Gate) User(ctx context.Context, id social.UserID) (*User, error) {
	if id == 0 {
		return nil, nil
	}
	user, err := g.user.Load(ctx, id)
	return user.visible, err
}

// Me is nil without a token or a profile.
func (g *Gate) Me(ctx context.Context) (*User, error) {
	viewer, err := g.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	return g.User(ctx, viewer)
}

// UserByHandle takes a handle in any case, with or without its @.
func (g *Gate) UserByHandle(ctx context.Context, handle string) (*User, error) {
	return g.handle.Load(ctx, social.FoldHandle(handle))
}

func (g *Gate) usersByHandle(ctx context.Context, handles []string) (map[string]*User, error) {
	holders, err := db.New(g.main).UserIDsByHandle(ctx, handles)
	if err != nil {
		return nil, err
	}
	users, err := g.users(ctx, each.To(holders, func(holder db.UserIDsByHandleRow) int64 { return holder.ID }))
	byHandle := make(map[string]*User, len(holders))
	for _, holder := range holders {
		byHandle[holder.Handle] = users[holder.ID].visible
	}
	return byHandle, err
}

// users gates a batch of people in one query.
func (g *Gate) users(ctx context.Context, ids []social.UserID) (map[social.UserID]seen[User], error) {
	return g.usersDespite(ctx, ids)
}

// UsersDespiteBlocks is for lists that nobody may hide from by blocking the viewer.
func (g *Gate) UsersDespiteBlocks(ctx context.Context, ids []social.UserID) (map[social.UserID]*User, error) {
	found, err := g.usersDespite(ctx, ids, page.Blocked)
	users := make(map[social.UserID]*User, len(found))
	for id, user := range found {
		users[id] = user.visible
	}
	return users, err
}

func (g *Gate) usersDespite(ctx context.Context, ids []social.UserID, waived ...page.Reason) (found map[social.UserID]seen[User], err error) {
	viewer, err := g.Viewer(ctx)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	err = g.atOneVersion(ctx, func(conn pg.Conn, inSnapshot bool) error {
		rows, err := db.New(conn).GateUsers(ctx, viewer, ids)
		if err != nil {
			return err
		}
		hidden := func(row db.GateUsersRow) bool {
			return row.HiddenBy != "" && !slices.Contains(waived, page.Reason(row.HiddenBy))
		}
		var keys []cards.Key
		for _, row := range rows {
			if !hidden(row) {
				keys = append(keys, cards.Key{ID: row.ID, Version: row.Version})
			}
		}
		userCards, err := cardsAt(ctx, g.userCards, conn, inSnapshot, keys)
		if err != nil {
			return err
		}
		found = make(map[social.UserID]seen[User], len(rows))
		for _, row := range rows {
			if hidden(row) {
				found[row.ID] = seen[User]{hiddenBy: page.Reason(row.HiddenBy)}
				continue
			}
			found[row.ID] = seen[User]{visible: &User{
				User:          userCards[cards.Key{ID: row.ID, Version: row.Version}],
				FollowerCount: row.FollowerCount, FollowingCount: row.FollowingCount,
				ViewerFollowState: social.FollowState(row.FollowState), FollowsViewer: row.FollowsViewer,
				ViewerHasBlocked: row.Blocked, ViewerHasMuted: row.Muted, waived: row.HiddenBy != "",
			}}
		}
		return nil
	})
	return found, err
}
