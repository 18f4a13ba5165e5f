package moderation

import (
	"context"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/moderation/db"
)

// Report is an item of the queue, or for a reporter their own part of it. It never names a reporter.
type Report struct {
	ID            social.ReportID
	SubjectID     string
	Reasons       []social.ReportReason
	ReporterCount int
	Filings       []ReportFiling
	EvidenceMedia []social.Media
	Outcome       *social.Outcome
	OpenedAt      time.Time
	ResolvedAt    *time.Time
	// PossibleOutcomes are the viewer's.
	PossibleOutcomes []social.Outcome
}

type ReportFiling struct {
	Reason            social.ReportReason
	Comment, Evidence *string
	FiledAt           time.Time
}

func (r *Report) GlobalID() string { return ident.Report.Format(r.ID) }

func (r *Report) Status() social.ReportStatus {
	return lo.Ternary(r.Outcome == nil, social.OpenReport, social.ResolvedReport)
}

// Evidence is the earliest that has not expired.
func (r *Report) Evidence() *string {
	return lo.CoalesceOrEmpty(xslices.Map(r.Filings, func(f ReportFiling) *string { return f.Evidence })...)
}

// Queue lists one community's reports, or with nil all, oldest first.
func (d *Desk) Queue(ctx context.Context, community *social.CommunityID, status social.ReportStatus, request page.Request) (*page.Of[*Report], error) {
	s, err := d.requirePresiding(ctx, community)
	if err != nil {
		return nil, err
	}
	return list(ctx, d.gate.Cursors.Scope("reports", s.viewer, community, status), page.Position{}, request,
		func(after page.Position, limit int) ([]db.QueueRow, error) {
			return d.queries.Queue(ctx, db.QueueParams{
				IsOpen: status == social.OpenReport, Community: lo.FromPtr(community), Viewer: s.viewer, At: after.Time(), ID: after.ID, Most: limit,
			})
		}, d.reports)
}

// reports does not let the accused judge, whatever their rank: a comment could tell them who wrote it.
func (d *Desk) reports(ctx context.Context, ids []social.ReportID) (map[social.ReportID]*Report, error) {
	rows, err := d.queries.Reports(ctx, ids)
	if err != nil {
		return nil, err
	}
	s, err := d.standingIn(ctx, xslices.Map(rows, func(r db.Report) int64 { return r.CommunityID })...)
	if err != nil {
		return nil, err
	}
	judges := func(r db.Report) bool { return s.presides(r.CommunityID) && !s.is(r.AccusedID) }
	rows = lo.Filter(rows, func(r db.Report, _ int) bool { return judges(r) || s.viewer != 0 })
	filings, err := d.queries.Filings(ctx, xslices.Map(rows, func(r db.Report) int64 { return r.ID }),
		xslices.Map(rows, func(r db.Report) int64 { return lo.Ternary(judges(r), 0, s.viewer) }))
	byReport, found := lo.GroupBy(filings, func(f db.FilingsRow) int64 { return f.ReportID }), map[social.ReportID]*Report{}
	for _, r := range lo.Filter(rows, func(r db.Report, _ int) bool { return byReport[r.ID] != nil }) {
		first := byReport[r.ID][0]
		found[r.ID] = &Report{
			ID: r.ID, SubjectID: r.Subject, Outcome: r.Outcome, OpenedAt: first.FiledAt, ResolvedAt: r.ResolvedAt, ReporterCount: first.Reporters,
			Reasons: xslices.Map(first.Reasons, func(reason string) social.ReportReason { return social.ReportReason(reason) }),
			PossibleOutcomes: lo.Filter(social.OutcomesFor(r.Subject, r.CommunityID != 0), func(o social.Outcome, _ int) bool {
				return r.IsOpen && judges(r) && (s.isAdmin || o.WhyAdminOnly(first.WasScreened) == "")
			}),
			Filings: xslices.Map(byReport[r.ID], func(f db.FilingsRow) ReportFiling {
				if f.IsScreened && !s.isAdmin {
					f.Comment = nil // which names the term
				}
				return ReportFiling{f.Reason, f.Comment, lo.Ternary(judges(r), f.Evidence, nil), f.FiledAt}
			}),
		}
	}
	if err != nil {
		return nil, err
	}
	return found, d.addEvidenceMedia(ctx, lo.Values(found))
}

// addEvidenceMedia looks only among a subject's own uploads, since its text could name any other.
func (d *Desk) addEvidenceMedia(ctx context.Context, reports []*Report) error {
	reports = lo.Filter(reports, func(r *Report, _ int) bool {
		return strings.Contains(lo.FromPtr(r.Evidence()), string(ident.Upload)+"_")
	})
	if len(reports) == 0 {
		return nil
	}
	uploads, err := d.queries.UploadsOfPosts(ctx, xslices.Map(reports, func(r *Report) int64 { return ident.Post.Parse(r.SubjectID) }))
	for _, r := range reports {
		r.EvidenceMedia = d.gate.WithLinks(ctx, lo.FilterMap(uploads, func(u db.UploadsOfPostsRow, _ int) (social.Media, bool) {
			id := ident.Upload.Format(u.ID)
			return social.Media{Kind: u.Kind, UploadID: &id, Width: u.Width, Height: u.Height, Blurhash: u.Blurhash},
				ident.Post.Format(*u.PostID) == r.SubjectID && strings.Contains(*r.Evidence(), id)
		}), false)
	}
	return err
}
