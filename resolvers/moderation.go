package resolvers

import (
	"context"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists"
	"github.com/refract/refract/readers/moderation"
	"github.com/refract/refract/writers"
)

type (
	report struct{ *Schema }
	action struct{ *Schema }
)

func (r *Schema) Report() graph.ReportResolver                     { return report{r} }
func (r *Schema) ModerationAction() graph.ModerationActionResolver { return action{r} }

func (r query) Reports(ctx context.Context, communityID *string, status *social.ReportStatus, first *int, after *string) (*page.Of[*moderation.Report], error) {
	return r.read.Desk.Queue(ctx, ident.Community.ParseOptional(communityID), lo.FromPtrOr(status, social.OpenReport), page.NewRequest(first, after))
}

func (r query) ModerationLog(ctx context.Context, communityID *string, first *int, after *string) (*page.Of[*moderation.ModerationAction], error) {
	return r.read.Desk.Log(ctx, ident.Community.ParseOptional(communityID), page.NewRequest(first, after))
}

func (r query) ActionsInForce(
	ctx context.Context, kind social.ActionKind, communityID *string, first *int, after *string,
) (*page.Of[*moderation.ModerationAction], error) {
	return r.read.Desk.InForce(ctx, kind, ident.Community.ParseOptional(communityID), page.NewRequest(first, after))
}

func (r query) MyModerationActions(ctx context.Context, first *int, after *string) (*page.Of[*moderation.ModerationAction], error) {
	return r.read.Desk.Mine(ctx, page.NewRequest(first, after))
}

func (r query) ScreenedTerms(ctx context.Context) ([]moderation.ScreenedTerm, error) {
	return r.read.Desk.Terms(ctx)
}

func (r report) Subject(ctx context.Context, of *moderation.Report) (ident.Node, error) {
	return query(r).Node(ctx, of.SubjectID)
}

func (r action) Subject(ctx context.Context, of *moderation.ModerationAction) (ident.Node, error) {
	return query(r).Node(ctx, of.SubjectID)
}

func (r action) Community(ctx context.Context, of *moderation.ModerationAction) (*lists.Community, error) {
	return r.read.Communities.ByID.Load(ctx, of.CommunityID)
}

func (r action) Moderator(ctx context.Context, of *moderation.ModerationAction) (*gate.User, error) {
	return r.read.Gate.OpenUser(ctx, of.ModeratorID)
}

func (r action) Appeal(ctx context.Context, of *moderation.ModerationAction) (*moderation.Report, error) {
	return r.read.Desk.Report.Load(ctx, of.AppealID)
}

func (r mutation) CreateReport(ctx context.Context, subjectID string, reason social.ReportReason, comment *string) (*graph.ReportPayload, error) {
	id, err := r.write.Moderation.Report(ctx, subjectID, reason, comment)
	return &graph.ReportPayload{ReportID: ident.Report.Format(id)}, err
}

func (r mutation) ResolveReport(ctx context.Context, id string, outcome social.Outcome, note *string, until *time.Time) (*graph.ReportPayload, error) {
	return &graph.ReportPayload{ReportID: id}, r.write.Moderation.Resolve(ctx, ident.Report.Parse(id), outcome, writers.Order{Reason: note, Until: until})
}

func (r mutation) AppealModerationAction(ctx context.Context, id, comment string) (*graph.ReportPayload, error) {
	appeal, err := r.write.Moderation.Appeal(ctx, ident.Action.Parse(id), comment)
	return &graph.ReportPayload{ReportID: ident.Report.Format(appeal)}, err
}

func (r mutation) SetPostTakenDown(ctx context.Context, id string, takenDown bool, reason *string, until *time.Time) (*graph.ModerationPayload, error) {
	return &graph.ModerationPayload{SubjectID: id}, r.write.Moderation.SetTakenDown(ctx, ident.Post.Parse(id), takenDown, writers.Order{Reason: reason, Until: until})
}

func (r mutation) SetCommunityTakenDown(ctx context.Context, id string, takenDown bool, reason *string, until *time.Time) (*graph.ModerationPayload, error) {
	return &graph.ModerationPayload{SubjectID: id},
		r.write.Moderation.SetCommunityTakenDown(ctx, ident.Community.Parse(id), takenDown, writers.Order{Reason: reason, Until: until})
}

func (r mutation) SetUserSuspended(ctx context.Context, id string, suspended bool, reason *string, until *time.Time) (*graph.ModerationPayload, error) {
	return &graph.ModerationPayload{SubjectID: id}, r.write.Moderation.SetSuspended(ctx, ident.User.Parse(id), suspended, writers.Order{Reason: reason, Until: until})
}

func (r mutation) SetCommunityBanned(ctx context.Context, communityID, userID string, banned bool, reason *string, until *time.Time) (*graph.CommunityPayload, error) {
	id := ident.Community.Parse(communityID)
	return r.communityPayload(ctx, id, r.write.Moderation.SetBanned(ctx, id, ident.User.Parse(userID), banned, writers.Order{Reason: reason, Until: until}))
}

func (r mutation) SetScreenedTerm(ctx context.Context, phrase string, action *social.TermAction) (*graph.ScreenedTermsPayload, error) {
	if err := r.write.Terms.Set(ctx, phrase, action); err != nil {
		return nil, err
	}
	terms, err := r.read.Desk.Terms(ctx)
	return &graph.ScreenedTermsPayload{ScreenedTerms: terms}, err
}
