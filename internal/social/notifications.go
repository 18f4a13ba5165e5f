package social

type NotificationID = int64

type NotificationKind string

const (
	NotifyLike           NotificationKind = "LIKE"
	NotifyMention        NotificationKind = "MENTION"
	NotifyFollow         NotificationKind = "FOLLOW"
	NotifyFollowRequest  NotificationKind = "FOLLOW_REQUEST"
	NotifyFollowAccepted NotificationKind = "FOLLOW_ACCEPTED"
)

// Groups reports whether causes of this kind with one target share a notification until it is read.
func (k NotificationKind) Groups() bool { return k == NotifyLike || k == NotifyFollow }

// TargetsPost reports whether the target is a post. Otherwise it is a person.
func (k NotificationKind) TargetsPost() bool { return k == NotifyLike || k == NotifyMention }

// InboxChangeKind is what one entry of an inbox's change log says.
type InboxChangeKind string

const (
	Upserted InboxChangeKind = "UPSERTED"
	Read     InboxChangeKind = "READ"
	Removed  InboxChangeKind = "REMOVED"
	Sync     InboxChangeKind = "SYNC"
)
