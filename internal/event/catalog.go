package event

// Topic is a Kafka topic's name, without the namespace.
type Topic string

const (
	Users           Topic = "users"
	Relations       Topic = "relations"
	Communities     Topic = "communities"
	Posts           Topic = "posts"
	Reactions       Topic = "reactions"
	Favorites       Topic = "favorites"
	Inboxes         Topic = "inboxes"
	Moderation      Topic = "moderation"
	Merchants       Topic = "merchants"
	Bills           Topic = "bills"
	Trades          Topic = "trades"
	Reconciliations Topic = "reconciliations"
)

// Topics lists every topic that carries events.
var Topics = []Topic{Users, Relations, Communities, Posts, Reactions, Favorites, Inboxes, Moderation, Merchants, Bills, Trades, Reconciliations}

// The trade system writes to these, one bare JSON record in each message.
const (
	BillIngest  Topic = "bill-ingest"
	TradeIngest Topic = "trade-ingest"
)

// AllTopics adds those two to Topics.
var AllTopics = append([]Topic{BillIngest, TradeIngest}, Topics...)

// IsIngest is true for a topic that another system writes to.
func (t Topic) IsIngest() bool { return t == BillIngest || t == TradeIngest }

// Name says what happened.
type Name string

var names = map[Name]bool{}

func known(name Name) Name {
	names[name] = true
	return name
}

// IsKnown is false for the name of an event that a later release has added.
func (n Name) IsKnown() bool { return names[n] }

// On Users, at the profile's version.
var (
	UserCreated    = known("UserCreated")
	UserUpdated    = known("UserUpdated")
	UserSuspended  = known("UserSuspended")
	UserReinstated = known("UserReinstated")
	UserDeleted    = known("UserDeleted")
	UserErased     = known("UserErased")
)

// On Relations. The aggregate is the person who follows, blocks or mutes, at
// their feed revision; the data names the other.
var (
	FollowStarted   = known("FollowStarted")
	FollowRequested = known("FollowRequested")
	FollowAccepted  = known("FollowAccepted")
	FollowEnded     = known("FollowEnded")
	BlockStarted    = known("BlockStarted")
	BlockEnded      = known("BlockEnded")
	MuteStarted     = known("MuteStarted")
	MuteEnded       = known("MuteEnded")
)

// On Communities, at the community's version. The data names the member.
var (
	CommunityCreated    = known("CommunityCreated")
	CommunityUpdated    = known("CommunityUpdated")
	JoinRequested       = known("JoinRequested")
	JoinAccepted        = known("JoinAccepted")
	MemberJoined        = known("MemberJoined")
	MemberRoleChanged   = known("MemberRoleChanged")
	MemberLeft          = known("MemberLeft")
	MemberInvited       = known("MemberInvited")
	InvitationEnded     = known("InvitationEnded")
	MemberBanned        = known("MemberBanned")
	MemberUnbanned      = known("MemberUnbanned")
	CommunityDeleted    = known("CommunityDeleted")
	CommunityTakenDown  = known("CommunityTakenDown")
	CommunityReinstated = known("CommunityReinstated")
)

// On Posts, at the post's version.
var (
	PostDrafted    = known("PostDrafted")
	PostPublished  = known("PostPublished")
	PostUpdated    = known("PostUpdated")
	PostDeleted    = known("PostDeleted")
	PostRestored   = known("PostRestored")
	PostTakenDown  = known("PostTakenDown")
	PostReinstated = known("PostReinstated")
	PostErased     = known("PostErased")
)

// On Reactions. The aggregate is the post, whose version a reaction leaves
// alone; the data names who reacted.
var (
	PostLiked      = known("PostLiked")
	PostUnliked    = known("PostUnliked")
	PostReposted   = known("PostReposted")
	PostUnreposted = known("PostUnreposted")
)

// On Favorites and Inboxes. The aggregate is the list's owner, at the list's revision.
var (
	FavoritesChanged = known("FavoritesChanged")
	InboxChanged     = known("InboxChanged")
)

// On Moderation. The aggregate is the action, whose data names whom it is against, or the report. Neither names a reporter.
var (
	ActionTaken    = known("ActionTaken")
	ReportFiled    = known("ReportFiled")
	ReportResolved = known("ReportResolved")
)

// On Merchants, Bills and Trades. The aggregate is the merchant.
var (
	MerchantCreated        = known("MerchantCreated")
	MerchantMembersChanged = known("MerchantMembersChanged")
	BillsRecorded          = known("BillsRecorded")
	TradesRecorded         = known("TradesRecorded")
)

// On Reconciliations. The aggregate is the window.
var DiscrepanciesFound = known("DiscrepanciesFound")
