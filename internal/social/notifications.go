package social

import (
	"maps"
	"slices"

	"github.com/refract/refract/internal/ident"
)

type NotificationID = int64

type NotificationKind string

// Each kind names the type of its target, which a tap leads to. For a post, is_about_a_post must say so too.
var (
	NotifyLike            = notification("LIKE", ident.Post)
	NotifyReply           = notification("REPLY", ident.Post)
	NotifyRepost          = notification("REPOST", ident.Post)
	NotifyQuote           = notification("QUOTE", ident.Post)
	NotifyMention         = notification("MENTION", ident.Post)
	NotifyFollow          = notification("FOLLOW", ident.User)
	NotifyFollowRequest   = notification("FOLLOW_REQUEST", ident.User)
	NotifyFollowAccepted  = notification("FOLLOW_ACCEPTED", ident.User)
	NotifyJoinRequest     = notification("JOIN_REQUEST", ident.Community)
	NotifyJoinAccepted    = notification("JOIN_ACCEPTED", ident.Community)
	NotifyInvitation      = notification("COMMUNITY_INVITATION", ident.Community)
	NotifyModeration      = notification("MODERATION", ident.Action)
	NotifyReportResolved  = notification("REPORT_RESOLVED", ident.Report)
	NotifyBillDiscrepancy = notification("BILL_DISCREPANCY", ident.Reconciliation)
)

var targets = map[NotificationKind]ident.Kind{}

func notification(kind NotificationKind, target ident.Kind) NotificationKind {
	targets[kind] = target
	return kind
}

// NotificationKinds lists them by name.
func NotificationKinds() []NotificationKind { return slices.Sorted(maps.Keys(targets)) }

// Target is empty for a kind that a later release has added.
func (k NotificationKind) Target() ident.Kind { return targets[k] }

// Groups reports whether causes of this kind with one target share a notification until it is read.
func (k NotificationKind) Groups() bool {
	return k == NotifyLike || k == NotifyRepost || k == NotifyFollow
}

// System is the actor of a notification that no person caused.
const System UserID = 0

// InboxChangeKind is what one entry of an inbox's change log says.
type InboxChangeKind string

const (
	Upserted InboxChangeKind = "UPSERTED"
	Read     InboxChangeKind = "READ"
	Removed  InboxChangeKind = "REMOVED"
	Sync     InboxChangeKind = "SYNC"
	// Silent records one batch of a sweep. Subscribers are not sent it, since they were told the outcome when the sweep began.
	Silent InboxChangeKind = "SILENT"
)

// NotificationPreference is where a person wants one kind to arrive, and from whom.
type NotificationPreference struct {
	Kind                          NotificationKind
	Inbox, Push, OnlyFromFollowed bool
}

// PushCause is one reason to push. It has no notification if the recipient keeps its kind out of their inbox.
type PushCause struct {
	Kind                              NotificationKind
	ActorID, TargetID, NotificationID int64
}

// Push tells of the latest of some causes. Its JSON is what a browser gets.
type Push struct {
	NotificationID string           `json:"notificationId,omitempty"`
	Kind           NotificationKind `json:"kind"`
	ActorID        string           `json:"actorId,omitempty"`
	TargetID       string           `json:"targetId"`
	// Count is how many causes it stands for.
	Count       int `json:"count"`
	UnreadCount int `json:"unreadCount"`
	PushWords
}

// PushWords are left out of a webhook, which holds ids only.
type PushWords struct {
	ActorName string `json:"actorName,omitempty"`
	Excerpt   string `json:"excerpt,omitempty"`
}
