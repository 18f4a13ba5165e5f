package writers

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

var errNothingToReport = fault.NotFound("subjectId", "post, person or community")

// reported is a subject as it is when it is reported.
type reported struct {
	subject string
	accused social.UserID
	// community is 0 unless its moderators get the report.
	community social.CommunityID
	version   int64
	evidence  string
}

// file adds to a subject's open item of the queue, or opens one.
func file(ctx context.Context, tx *txn.Tx, reporter social.UserID, r reported, reason social.ReportReason, comment *string) (social.ReportID, error) {
	id, err := db.New(tx).OpenReport(ctx, r.subject, r.accused, r.community)
	if err != nil {
		return 0, err
	}
	tx.Emit(event.Moderation.New(event.ReportFiled, ident.Report.Format(id), 0))
	return id, db.New(tx).AddFiling(ctx, db.AddFilingParams{
		ReportID: id, ReporterID: reporter, AccusedID: r.accused, Version: r.version, Reason: reason, Comment: text.UnlessBlank(comment), Evidence: r.evidence,
	})
}

// Report takes the id of a post, a person or a community. Reporting the same text again replaces the reason and the comment.
func (w Moderation) Report(ctx context.Context, subject string, reason social.ReportReason, comment *string) (id social.ReportID, err error) {
	if reason == social.Appeal {
		return 0, fault.BadInput("reason", "an appeal is made with appealModerationAction")
	}
	if err := cmp.Or(text.Check("comment", lo.FromPtr(comment), maxNote), w.Limits.Reports.Take(ctx)); err != nil {
		return 0, err
	}
	kind, _ := ident.Split(subject)
	capture, known := map[ident.Kind]func(context.Context, *txn.Tx, int64) (reported, error){
		ident.Post: capturePost, ident.User: capturePerson, ident.Community: captureCommunity,
	}[kind]
	err = txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error {
		if !known {
			return errNothingToReport
		}
		r, err := capture(ctx, tx, kind.Parse(subject))
		switch r.subject = subject; {
		case pg.NoRows(err), fault.Is(err, fault.CodeNotFound):
			return errNothingToReport
		case err != nil:
			return err
		case r.accused == tx.Viewer:
			return fault.BadInput("subjectId", "you cannot report yourself, or what is your own")
		}
		id, err = file(ctx, tx, tx.Viewer, r, reason, comment)
		return err
	})
	return id, err
}

func capturePost(ctx context.Context, tx *txn.Tx, id social.PostID) (reported, error) {
	post, err := db.New(tx).PostToReport(ctx, id)
	if err != nil {
		return reported{}, err
	}
	judged, err := judgePost(ctx, tx, tx.Viewer, id)
	if err != nil {
		return reported{}, err
	}
	blocks, err := db.New(tx).BlocksAround(ctx, tx.Viewer, judged.Root.AuthorID)
	if !rule.MayReport(judged.Case, rule.Instant(lo.FromPtr(post.PublishedAt).UnixMicro()), xslices.Map(blocks, func(b db.BlocksAroundRow) rule.Block {
		return rule.Block{At: rule.Instant(b.CreatedAt.UnixMicro()), EndedFollow: b.EndedFollow}
	})) {
		return reported{}, cmp.Or(err, errNothingToReport)
	}
	return reported{accused: post.AuthorID, community: lo.FromPtr(post.CommunityID), version: post.Version, evidence: contentOf(post).Transcript()}, err
}

// capturePerson ignores blocks, since anyone can see a profile without a token.
func capturePerson(ctx context.Context, tx *txn.Tx, id social.UserID) (reported, error) {
	profile, err := db.New(tx).ProfileToReport(ctx, id)
	return reported{accused: id, version: profile.Version, evidence: profile.Evidence}, err
}

func captureCommunity(ctx context.Context, tx *txn.Tx, id social.CommunityID) (reported, error) {
	c, err := lockToModerate(ctx, tx, "", id)
	if err != nil || c.row.IsTakenDown {
		return reported{}, cmp.Or(err, errNothingToReport)
	}
	owner, err := c.queries.FirstOwner(ctx, id)
	return reported{accused: owner, version: c.row.Version, evidence: strings.Join(lo.Compact([]string{c.row.Slug, c.row.Name, c.row.Description}), "\n")}, err
}

// Appeal asks once for an action against the viewer to be lifted. Only admins get an appeal against an admin.
func (w Moderation) Appeal(ctx context.Context, id social.ActionID, comment string) (appeal social.ReportID, err error) {
	if text.IsBlank(comment) {
		return 0, fault.BadInput("comment", "an appeal needs a comment")
	}
	if err := text.Check("comment", comment, maxNote); err != nil {
		return 0, err
	}
	err = txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		queries, r := db.New(tx), reported{subject: ident.Action.Format(id), accused: tx.Viewer}
		action, err := queries.Action(ctx, id)
		if err != nil && !pg.NoRows(err) {
			return err
		}
		if action.UserID != tx.Viewer || action.Kind == social.Dismiss {
			return fault.NotFound("id", "action")
		}
		if inForce, err := queries.IsInForce(ctx, id); err != nil || !inForce {
			return cmp.Or(err, fault.Conflict("id", "this action is not in force"))
		}
		if appealed, err := queries.WasReported(ctx, r.subject); err != nil || appealed {
			return cmp.Or(err, fault.Conflict("id", "this action has been appealed already"))
		}
		if action.Authority == social.ByModerator {
			r.community = action.CommunityID
		}
		if post, err := queries.PostToReport(ctx, ident.Post.Parse(action.Subject)); err == nil {
			r.evidence = contentOf(post).Transcript()
		} else if !pg.NoRows(err) {
			return err
		}
		appeal, err = file(ctx, tx, tx.Viewer, r, social.Appeal, &comment)
		return err
	})
	return appeal, err
}

// Resolve closes an item of the queue, and takes the action that its outcome names. Repeating it is harmless.
func (w Moderation) Resolve(ctx context.Context, id social.ReportID, outcome social.Outcome, order Order) error {
	if err := order.check("note", social.ActionKind(outcome).Lifting() != ""); err != nil {
		return err
	}
	return w.asJudge(ctx, func(j judge) error {
		report, err := j.queries.Report(ctx, id)
		if err != nil && !pg.NoRows(err) {
			return err
		}
		if presides, err := j.presides(ctx, report.CommunityID); err != nil || !presides || report.ID == 0 || j.Viewer != 0 && report.AccusedID == j.Viewer {
			return cmp.Or(err, fault.NotFound("id", "report"))
		}
		if err := j.lockSubject(ctx, report.Subject, lo.Ternary(social.ActionKind(outcome) == social.Ban, report.CommunityID, 0)); err != nil {
			return err
		}
		if report, err = j.queries.LockReport(ctx, id); err != nil {
			return err
		}
		if !report.IsOpen {
			return lo.Ternary(*report.Outcome == outcome, nil, fault.Conflict("outcome", "this report was resolved as %s", *report.Outcome))
		}
		if err := j.closeReport(ctx, report.Subject, outcome); err != nil {
			return err
		}
		// What has been erased or deleted since needs no action.
		if err := j.carryOut(ctx, report, outcome, order); !fault.Is(err, fault.CodeNotFound) {
			return err
		}
		return nil
	})
}

func (j judge) carryOut(ctx context.Context, report db.Report, outcome social.Outcome, order Order) error {
	kind, _ := ident.Split(report.Subject)
	if !slices.Contains(social.OutcomesFor(report.Subject, report.CommunityID != 0), outcome) {
		return fault.BadInput("outcome", "%s is no outcome for a report of this %s", outcome, kind)
	}
	wasScreened, err := j.queries.WasScreened(ctx, report.ID)
	if reason := outcome.WhyAdminOnly(wasScreened); err != nil || reason != "" && j.authority != social.ByAdmin {
		return cmp.Or(err, fault.Forbidden("%s", reason))
	}
	switch subject, action := kind.Parse(report.Subject), social.ActionKind(outcome); {
	case outcome == social.Reverse:
		appealed, err := j.queries.Action(ctx, subject)
		if err != nil {
			return err
		}
		return j.lift(ctx, appealed, order)
	case action == social.TakeDown && kind == ident.Post:
		return j.takePostDown(ctx, subject, true, order)
	case action == social.TakeDown:
		return j.takeCommunityDown(ctx, subject, true, order)
	case action == social.Ban:
		if err := j.ban(ctx, report.CommunityID, report.AccusedID, true, order); err != nil && !fault.Is(err, fault.CodeNotFound) {
			return err
		}
		return j.takePostDown(ctx, subject, true, Order{Reason: order.Reason})
	case action == social.Suspend:
		return j.suspend(ctx, report.AccusedID, true, order)
	}
	_, err = j.log(ctx, sanction{social.Dismiss, report.Subject, report.AccusedID, report.CommunityID, true}, order)
	return err
}

// closeReport closes a subject's open item, if it has one that is not about the judge.
func (j judge) closeReport(ctx context.Context, subject string, outcome social.Outcome) error {
	closed, err := j.queries.CloseReport(ctx, &outcome, subject, j.Viewer)
	for _, id := range closed {
		j.Emit(event.Moderation.New(event.ReportResolved, ident.Report.Format(id), 0))
	}
	return err
}
