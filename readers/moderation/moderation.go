// Package moderation reads reports and actions, for those who judge them and for those whom they concern.
package moderation

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/moderation/db"
)

// Desk reads the queue, the log and the screened terms.
type Desk struct {
	gate *gate.Gate
	// queries are planned for their arguments, since most have optional filters.
	queries *db.Queries
	// Both load nil for what the viewer may not read.
	Report *load.Loader[social.ReportID, *Report]
	Action *load.Loader[social.ActionID, *ModerationAction]
}

func NewDesk(g *gate.Gate) *Desk {
	d := &Desk{gate: g, queries: db.New(g.Main.Replanned())}
	d.Report, d.Action = load.New(d.reports), load.New(d.actions)
	return d
}

// standing is who the viewer is, and where among some communities they are in charge.
type standing struct {
	viewer    social.UserID
	isAdmin   bool
	moderated map[social.CommunityID]bool
}

// presides takes 0 for what lies outside all communities.
func (s standing) presides(community social.CommunityID) bool {
	return s.isAdmin || s.moderated[community]
}

func (s standing) is(user social.UserID) bool { return s.viewer != 0 && s.viewer == user }

func (d *Desk) standingIn(ctx context.Context, communities ...social.CommunityID) (standing, error) {
	caller := auth.From(ctx)
	return facts.Read(ctx, d.gate.Facts, func(v *facts.View) standing {
		viewer := v.Viewer(caller.Subject)
		return standing{viewer, caller.Has(auth.Admin), lo.SliceToMap(communities, func(id int64) (int64, bool) { return id, v.Moderates(viewer, id) })}
	})
}

// requirePresiding is for the lists of one community, or with nil of the whole site.
func (d *Desk) requirePresiding(ctx context.Context, community *social.CommunityID) (standing, error) {
	if !auth.From(ctx).SignedIn() {
		return standing{}, fault.ErrSignInRequired
	}
	s, err := d.standingIn(ctx, lo.FromPtr(community))
	switch {
	case err != nil:
	case !s.presides(lo.FromPtr(community)):
		err = fault.Forbidden("this is for admins, and with a communityId for that community's owners and moderators")
	case community != nil && *community == 0:
		err = fault.NotFound("communityId", "community")
	}
	return s, err
}

// row is what each list's query returns.
type row = struct {
	At time.Time
	ID int64
}

// list pages through ids in an order of time, and shows those that the viewer may read.
func list[R ~row, T any](
	ctx context.Context, scope page.Scope, start page.Position, request page.Request,
	fetch func(after page.Position, limit int) ([]R, error), show func(context.Context, []int64) (map[int64]*T, error),
) (*page.Of[*T], error) {
	return page.ListOf[page.Position, *T]{
		Scope: scope,
		Fetch: func(_ context.Context, after *page.Position, limit int) ([]page.Position, error) {
			rows, err := fetch(lo.FromPtrOr(after, start), limit)
			return xslices.Map(rows, func(r R) page.Position { return page.At(row(r).At, row(r).ID) }), err
		},
		Admit: func(ctx context.Context, found []page.Position) ([]page.On[*T], error) {
			shown, err := show(ctx, page.IDs(found))
			return xslices.Map(found, func(p page.Position) page.On[*T] { return gate.Result[T]{Visible: shown[p.ID]}.Verdict() }), err
		},
	}.Fill(ctx, request)
}

type ScreenedTerm db.TermsRow

// Terms is for admins.
func (d *Desk) Terms(ctx context.Context) ([]ScreenedTerm, error) {
	if err := auth.From(ctx).Require(auth.Admin); err != nil {
		return nil, err
	}
	rows, err := d.queries.Terms(ctx)
	return xslices.Map(rows, func(term db.TermsRow) ScreenedTerm { return ScreenedTerm(term) }), err
}
