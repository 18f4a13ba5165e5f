package gate

import (
	"context"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate/db"
)

type viewerKey struct{}

// Viewer returns who is looking: 0 without a token or a profile. It is looked up
// again in each scope, so a deleted account loses its access at once.
func (g *Gate) Viewer(ctx context.Context) (social.UserID, error) {
	caller := auth.From(ctx)
	if !caller.SignedIn() {
		return 0, nil
	}
	return load.Once(ctx, viewerKey{}, func() (social.UserID, error) {
		return facts.Read(ctx, g.Facts, func(v *facts.View) social.UserID { return v.Viewer(caller.Subject) })
	})
}

// RequireViewer is Viewer, but fails without a token or a profile.
func (g *Gate) RequireViewer(ctx context.Context) (social.UserID, error) {
	if !auth.From(ctx).SignedIn() {
		return 0, fault.ErrSignInRequired
	}
	viewer, err := g.Viewer(ctx)
	if err == nil && viewer == 0 {
		return 0, fault.ErrProfileRequired
	}
	return viewer, err
}

// IsSuspended is also true for the subject of an account that was deleted while it was suspended.
func (g *Gate) IsSuspended(ctx context.Context, subject string) (bool, error) {
	return db.New(g.Main).IsSuspended(ctx, subject)
}

// ReadAsViewer is RequireViewer and a read of more facts, in the same rounds.
func ReadAsViewer[T any](ctx context.Context, g *Gate, read func(v *facts.View, viewer social.UserID) T) (result T, err error) {
	caller := auth.From(ctx)
	if !caller.SignedIn() {
		return result, fault.ErrSignInRequired
	}
	viewer, err := facts.Read(ctx, g.Facts, func(v *facts.View) social.UserID {
		viewer := v.Viewer(caller.Subject)
		if viewer != 0 {
			result = read(v, viewer)
		}
		return viewer
	})
	if err == nil && viewer == 0 {
		err = fault.ErrProfileRequired
	}
	return result, err
}
