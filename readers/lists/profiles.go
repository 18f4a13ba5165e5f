package lists

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

// Profiles reads what a profile shows of a person's posts, besides the lists.
type Profiles struct {
	gate   *gate.Gate
	pinned *load.Loader[social.UserID, *gate.Post]
	counts *load.Loader[social.UserID, int]
}

func NewProfiles(g *gate.Gate) *Profiles {
	p := &Profiles{gate: g}
	p.pinned, p.counts = load.New(p.pinsOf), load.New(p.countsOf)
	return p
}

// Pinned is nil on a profile that is closed to the viewer.
func (p *Profiles) Pinned(ctx context.Context, user *gate.User) (*gate.Post, error) {
	if viewer, err := p.gate.Viewer(ctx); err != nil || checkProfile(user, viewer) != nil {
		return nil, err
	}
	return p.pinned.Load(ctx, user.ID)
}

// PostCount is nil there too.
func (p *Profiles) PostCount(ctx context.Context, user *gate.User) (*int, error) {
	if viewer, err := p.gate.Viewer(ctx); err != nil || checkProfile(user, viewer) != nil {
		return nil, err
	}
	count, err := p.counts.Load(ctx, user.ID)
	return &count, err
}

func (p *Profiles) pinsOf(ctx context.Context, users []social.UserID) (map[social.UserID]*gate.Post, error) {
	pins, err := db.New(p.gate.Main).Pins(ctx, users)
	if err != nil {
		return nil, err
	}
	posts, err := p.gate.Posts(ctx, xslices.Map(pins, func(pin db.Pin) int64 { return pin.PostID }))
	return lo.SliceToMap(pins, func(pin db.Pin) (social.UserID, *gate.Post) {
		return pin.UserID, gate.Listed(posts[pin.PostID]).Visible
	}), err
}

// countsOf puts one post of each group to the rule, in the snapshot that they were counted in.
func (p *Profiles) countsOf(ctx context.Context, users []social.UserID) (counts map[social.UserID]int, err error) {
	viewer, err := p.gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	err = p.gate.Main.Snapshot(ctx, func(conn pg.Conn) error {
		groups, err := db.New(conn).PostGroups(ctx, users, viewer)
		if err != nil {
			return err
		}
		counts, err = facts.Load(ctx, conn, func(v *facts.View) map[social.UserID]int {
			seen := map[social.UserID]int{}
			for _, group := range groups {
				if v.Judge(viewer, group.Example).HiddenAs == "" {
					seen[group.AuthorID] += group.Posts
				}
			}
			return seen
		})
		return err
	})
	return counts, err
}
