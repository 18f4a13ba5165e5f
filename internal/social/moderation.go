package social

import "github.com/refract/refract/internal/ident"

type (
	ActionID = int64
	ReportID = int64
)

// ActionKind is what one line of the moderation log says.
type ActionKind string

const (
	TakeDown ActionKind = "TAKE_DOWN"
	Suspend  ActionKind = "SUSPEND"
	Ban      ActionKind = "BAN"
	Dismiss  ActionKind = "DISMISS"
)

// Lifting is the kind that ends this one. It is empty for a kind that is never in force.
func (k ActionKind) Lifting() ActionKind {
	return map[ActionKind]ActionKind{TakeDown: "LIFT_TAKE_DOWN", Suspend: "LIFT_SUSPENSION", Ban: "LIFT_BAN"}[k]
}

// Authority is in whose name an action was taken.
type Authority string

const (
	ByAdmin     Authority = "ADMIN"
	ByModerator Authority = "MODERATOR"
	BySystem    Authority = "SYSTEM"
)

type ReportReason string

const (
	OtherReason ReportReason = "OTHER"
	Appeal      ReportReason = "APPEAL"
)

// Outcome is how a report ends: with the kind of an action, or with Reverse.
type Outcome string

const Reverse Outcome = "REVERSE"

// OutcomesFor returns those that fit a report of this subject. inCommunity says that a community's moderators get the report.
func OutcomesFor(subject string, inCommunity bool) []Outcome {
	const dismiss, takeDown, ban, suspend = Outcome(Dismiss), Outcome(TakeDown), Outcome(Ban), Outcome(Suspend)
	kind, _ := ident.Split(subject)
	if kind == ident.Post && inCommunity {
		return []Outcome{dismiss, takeDown, ban, suspend}
	}
	return map[ident.Kind][]Outcome{
		ident.Post: {dismiss, takeDown, suspend}, ident.User: {dismiss, suspend}, ident.Community: {dismiss, takeDown}, ident.Action: {dismiss, Reverse},
	}[kind]
}

// WhyAdminOnly is empty if a community's moderator can choose the outcome too.
func (o Outcome) WhyAdminOnly(wasScreened bool) string {
	switch {
	case ActionKind(o) == Suspend:
		return "only an admin can suspend someone"
	case ActionKind(o) == Dismiss && wasScreened:
		return "a screened term sent this here, so only an admin can dismiss it"
	}
	return ""
}

type ReportStatus string

const (
	OpenReport     ReportStatus = "OPEN"
	ResolvedReport ReportStatus = "RESOLVED"
)

// JobStatus is the state of work that a person has asked for.
type JobStatus string

const (
	Running JobStatus = "RUNNING"
	Done    JobStatus = "DONE"
	Failed  JobStatus = "FAILED"
)
