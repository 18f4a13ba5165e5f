package social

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
