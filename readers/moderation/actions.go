package moderation

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/moderation/db"
)

// ModerationAction is a line of the log. Each of its ids is 0 if there is none, or if the viewer may not know it.
type ModerationAction struct {
	ID              social.ActionID
	Kind            social.ActionKind
	SubjectID       string
	CommunityID     social.CommunityID
	Reason          *string
	OccurredAt      time.Time
	Until           *time.Time
	IsInForce       bool
	Authority       social.Authority
	ModeratorID     social.UserID
	AdminSubject    *string
	AppealID        social.ReportID
	ViewerCanAppeal bool
}

func (a *ModerationAction) GlobalID() string { return ident.Action.Format(a.ID) }

// Log lists one community's actions, or with nil all, the latest first.
func (d *Desk) Log(ctx context.Context, community *social.CommunityID, request page.Request) (*page.Of[*ModerationAction], error) {
	s, err := d.requirePresiding(ctx, community)
	if err != nil {
		return nil, err
	}
	return d.log(ctx, db.LogParams{Viewer: s.viewer, Community: lo.FromPtr(community)}, request)
}

// Mine lists the actions against the viewer.
func (d *Desk) Mine(ctx context.Context, request page.Request) (*page.Of[*ModerationAction], error) {
	viewer, err := d.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	return d.log(ctx, db.LogParams{Viewer: viewer, Against: viewer}, request)
}

func (d *Desk) log(ctx context.Context, filter db.LogParams, request page.Request) (*page.Of[*ModerationAction], error) {
	return list(ctx, d.gate.Cursors.Scope("moderation log", filter), page.Top, request, func(after page.Position, limit int) ([]db.LogRow, error) {
		filter.At, filter.ID, filter.Most = after.Time(), after.ID, limit
		return d.queries.Log(ctx, filter)
	}, d.actions)
}

// InForce is Log for the actions of one kind that have not been lifted.
func (d *Desk) InForce(ctx context.Context, kind social.ActionKind, community *social.CommunityID, request page.Request) (*page.Of[*ModerationAction], error) {
	s, err := d.requirePresiding(ctx, community)
	if err != nil {
		return nil, err
	}
	if kind.Lifting() == "" {
		return nil, fault.BadInput("kind", "only TAKE_DOWN, SUSPEND and BAN can be in force")
	}
	return list(ctx, d.gate.Cursors.Scope("in force", s.viewer, kind, community), page.Top, request, func(after page.Position, limit int) ([]db.InForceRow, error) {
		return d.queries.InForce(ctx, db.InForceParams{Kind: kind, Community: lo.FromPtr(community), At: after.Time(), ID: after.ID, Most: limit})
	}, d.actions)
}

// actions never tells the person whom one is against who took it, nor that a report of them was dismissed.
func (d *Desk) actions(ctx context.Context, ids []social.ActionID) (map[social.ActionID]*ModerationAction, error) {
	rows, err := d.queries.Actions(ctx, ids)
	if err != nil {
		return nil, err
	}
	s, err := d.standingIn(ctx, xslices.Map(rows, func(row db.ActionsRow) int64 { return row.ModerationAction.CommunityID })...)
	found := map[social.ActionID]*ModerationAction{}
	for _, row := range rows {
		line := row.ModerationAction
		action := &ModerationAction{
			ID: line.ID, Kind: line.Kind, SubjectID: line.Subject, CommunityID: line.CommunityID, Reason: line.Reason, OccurredAt: line.OccurredAt,
			Until: line.EndsAt, IsInForce: row.IsInForce, Authority: line.Authority, AppealID: row.AppealID,
		}
		switch {
		case s.is(line.UserID) && line.Kind != social.Dismiss:
			found[line.ID], action.ViewerCanAppeal = action, row.IsInForce && row.AppealID == 0
			action.Reason = lo.Ternary(line.IsQuiet, nil, line.Reason)
		case s.presides(line.CommunityID) && !s.is(line.UserID):
			found[line.ID], action.ModeratorID, action.AdminSubject = action, line.ModeratorID, lo.Ternary(s.isAdmin, line.AdminSubject, nil)
		}
	}
	return found, err
}
