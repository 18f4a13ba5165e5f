package writers

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/spam"
	"github.com/refract/refract/writers/txn"
)

const maxNote = 2000

// Order is why an action is taken, and until when. Both are optional.
type Order struct {
	Reason *string
	Until  *time.Time
}

// check takes the name of the reason's argument.
func (o Order) check(field string, imposes bool) error {
	switch {
	case o.Until != nil && !imposes:
		return fault.BadInput("until", "until is only for an action that comes into force")
	case o.Until != nil && o.Until.Before(time.Now()):
		return fault.BadInput("until", "until is in the past")
	}
	return text.Check(field, lo.FromPtr(o.Reason), maxNote)
}

// repeats says that an order asks for nothing new.
func (o Order) repeats(action db.ModerationAction) bool {
	reason := text.UnlessBlank(o.Reason)
	return lo.FromPtr(o.Until).UnixMicro() == lo.FromPtr(action.EndsAt).UnixMicro() && (reason == nil || *reason == lo.FromPtr(action.Reason))
}

// judge is a transaction in which someone moderates. Its Viewer is 0 for the system, and for an admin without a profile.
type judge struct {
	*txn.Tx
	queries   *db.Queries
	authority social.Authority
	limits    spam.Limits
}

// asJudge runs work as an admin, or else as someone who may be a moderator.
func (w Moderation) asJudge(ctx context.Context, work func(judge) error) error {
	caller := auth.From(ctx)
	if !caller.Has(auth.Admin) {
		return txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error { return work(judge{tx, db.New(tx), social.ByModerator, w.Limits}) })
	}
	return txn.Run(ctx, w.DB, func(tx *txn.Tx) (err error) {
		if tx.Viewer, err = db.New(tx).ProfileOf(ctx, caller.Subject); err != nil {
			return err
		}
		return work(judge{tx, db.New(tx), social.ByAdmin, spam.Limits{}})
	})
}

// presides says whether the judge may act in a community, or with 0 outside all.
func (j judge) presides(ctx context.Context, community social.CommunityID) (bool, error) {
	if j.authority != social.ByModerator {
		return true, nil
	}
	return facts.Load(ctx, j.Conn, func(v *facts.View) bool { return v.Moderates(j.Viewer, community) })
}

// sanction names a take-down, a suspension or a ban, whether it is in force or not.
type sanction struct {
	kind      social.ActionKind
	subject   string
	against   social.UserID
	community social.CommunityID
	// isQuiet keeps the notification and the reason from whom it is against.
	isQuiet bool
}

// enforce puts a sanction in force or lifts it, logs that, and closes the report or the appeal that it answers.
// The caller has locked the subject, and changes it unless isOverruled is returned.
func (j judge) enforce(ctx context.Context, s sanction, inForce bool, order Order) (isOverruled bool, err error) {
	standing, err := j.queries.LockSanction(ctx, s.subject, s.kind, s.community)
	stands := err == nil
	switch {
	case err != nil && !pg.NoRows(err):
		return false, err
	case stands && j.authority == social.ByModerator && (standing.Authority == social.ByAdmin || s.against == j.Viewer):
		return true, lo.Ternary(inForce, nil, fault.Forbidden("a moderator cannot undo an admin's action, or one against themselves"))
	case !inForce && !stands, inForce && stands && standing.Authority == j.authority && order.repeats(standing):
		return false, nil
	}
	if err := cmp.Or(j.limits.Act(ctx, s.subject), j.queries.EndSanction(ctx, standing.ID)); err != nil {
		return false, err
	}
	if stands {
		s.isQuiet = standing.IsQuiet
	}
	if !inForce {
		s.kind, s.against = s.kind.Lifting(), standing.UserID
	}
	action, err := j.log(ctx, s, order)
	if err != nil {
		return false, err
	}
	if !s.isQuiet {
		j.Emit(event.Moderation.New(event.ActionTaken, ident.Action.Format(action), 0).WithUser(s.against))
	}
	switch {
	case !inForce && j.authority == social.BySystem: // an appeal is still owed an answer
		return false, nil
	case !inForce:
		return false, j.closeReport(ctx, ident.Action.Format(standing.ID), social.Reverse)
	case s.kind != social.Ban: // which does not answer a report to the admins
		err = j.closeReport(ctx, s.subject, social.Outcome(s.kind))
	}
	return false, cmp.Or(err, j.queries.PutInForce(ctx, action))
}

func (j judge) log(ctx context.Context, s sanction, order Order) (social.ActionID, error) {
	line := db.LogActionParams{
		Kind: s.kind, Subject: s.subject, UserID: s.against, CommunityID: s.community,
		Authority: j.authority, ModeratorID: j.Viewer, Reason: text.UnlessBlank(order.Reason), EndsAt: order.Until, IsQuiet: s.isQuiet,
	}
	if j.authority == social.ByAdmin && j.Viewer == 0 {
		line.AdminSubject = new(auth.From(ctx).Subject)
	}
	return j.queries.LogAction(ctx, line)
}

// lockSubject takes a community only if its members may change.
func (j judge) lockSubject(ctx context.Context, subject string, community social.CommunityID) error {
	return j.queries.LockSubjects(ctx, cmp.Or(community, ident.Community.Parse(subject)), ident.Post.Parse(subject), ident.User.Parse(subject))
}

var errReplaced = fault.Conflict("outcome", "a later action has replaced this one: lift that, or dismiss the appeal")

// lift ends an action if it is in force. That of something which has been erased or deleted since just goes.
func (j judge) lift(ctx context.Context, action db.ModerationAction, order Order) error {
	if err := j.lockSubject(ctx, action.Subject, lo.Ternary(action.Kind == social.Ban, action.CommunityID, 0)); err != nil {
		return err
	}
	standing, err := j.queries.LockSanction(ctx, action.Subject, action.Kind, action.CommunityID)
	switch {
	case pg.NoRows(err):
		return nil
	case err != nil, standing.ID != action.ID:
		return cmp.Or(err, errReplaced)
	}
	switch kind, _ := ident.Split(action.Subject); {
	case action.Kind == social.Ban:
		err = j.ban(ctx, action.CommunityID, action.UserID, false, order)
	case action.Kind == social.Suspend:
		err = j.suspend(ctx, action.UserID, false, order)
	case kind == ident.Post:
		err = j.takePostDown(ctx, kind.Parse(action.Subject), false, order)
	default:
		err = j.takeCommunityDown(ctx, kind.Parse(action.Subject), false, order)
	}
	if fault.Is(err, fault.CodeNotFound) {
		return j.queries.EndSanction(ctx, action.ID)
	}
	return err
}

// LiftDue is a job's step. It lifts the actions whose end has come.
func (w Moderation) LiftDue(ctx context.Context) (more bool, err error) {
	due, err := db.New(w.DB).DueSanctions(ctx)
	for _, id := range due {
		err = cmp.Or(err, txn.Run(ctx, w.DB, func(tx *txn.Tx) error {
			action, err := db.New(tx).Action(ctx, id)
			if err == nil {
				err = judge{tx, db.New(tx), social.BySystem, spam.Limits{}}.lift(ctx, action, Order{})
			}
			return lo.Ternary(errors.Is(err, errReplaced), nil, err)
		}))
	}
	return len(due) > 0, err
}
