package event

// Topic is a Kafka topic's name, less the namespace.
type Topic string

const (
	Users           Topic = "users"
	Relations       Topic = "relations"
	Communities     Topic = "communities"
	Posts           Topic = "posts"
	Reactions       Topic = "reactions"
	Favorites       Topic = "favorites"
	Inboxes         Topic = "inboxes"
	Merchants       Topic = "merchants"
	Bills           Topic = "bills"
	Trades          Topic = "trades"
	Reconciliations Topic = "reconciliations"
)

// Topics lists every topic that carries events.
var Topics = []Topic{Users, Relations, Communities, Posts, Reactions, Favorites, Inboxes, Merchants, Bills, Trades, Reconciliations}

// The trade system writes to these, one bare JSON record in each message.
const (
	BillIngest  Topic = "bill-ingest"
	TradeIngest Topic = "trade-ingest"
)

// Name says what happened.
type Name string

// On Users, at the profile's version.
const (
	UserCreated    Name = "UserCreated"
	UserUpdated    Name = "UserUpdated"
	UserSuspended  Name = "UserSuspended"
	UserReinstated Name = "UserReinstated"
	UserDeleted    Name = "UserDeleted"
	UserErased     Name = "UserErased"
)

// On Relations. The aggregate is the person who follows, blocks or mutes, at
// their feed revision; the data names the other.
const (
	FollowStarted   Name = "FollowStarted"
	FollowRequested Name = "FollowRequested"
	FollowAccepted  Name = "FollowAccepted"
	FollowEnded     Name = "FollowEnded"
	BlockStarted    Name = "BlockStarted"
	BlockEnded      Name = "BlockEnded"
	MuteStarted     Name = "MuteStarted"
	MuteEnded       Name = "MuteEnded"
)

// On Communities, at the community's version. The data names the member.
const (
	CommunityCreated  Name = "CommunityCreated"
	CommunityUpdated  Name = "CommunityUpdated"
	JoinRequested     Name = "JoinRequested"
	JoinAccepted      Name = "JoinAccepted"
	MemberJoined      Name = "MemberJoined"
	MemberRoleChanged Name = "MemberRoleChanged"
	MemberLeft        Name = "MemberLeft"
)

// On Posts, at the post's version.
const (
	PostDrafted    Name = "PostDrafted"
	PostPublished  Name = "PostPublished"
	PostUpdated    Name = "PostUpdated"
	PostDeleted    Name = "PostDeleted"
	PostRestored   Name = "PostRestored"
	PostTakenDown  Name = "PostTakenDown"
	PostReinstated Name = "PostReinstated"
	PostErased     Name = "PostErased"
)

// On Reactions. The aggregate is the post, whose version a reaction leaves
// alone; the data names who reacted.
const (
	PostLiked      Name = "PostLiked"
	PostUnliked    Name = "PostUnliked"
	PostReposted   Name = "PostReposted"
	PostUnreposted Name = "PostUnreposted"
)

// On Favorites and Inboxes. The aggregate is the list's owner, at the list's revision.
const (
	FavoritesChanged Name = "FavoritesChanged"
	InboxChanged     Name = "InboxChanged"
)

// On Merchants, Bills and Trades. The aggregate is the merchant.
const (
	MerchantCreated        Name = "MerchantCreated"
	MerchantMembersChanged Name = "MerchantMembersChanged"
	BillsRecorded          Name = "BillsRecorded"
	TradesRecorded         Name = "TradesRecorded"
)

// On Reconciliations. The aggregate is the window.
const DiscrepanciesFound Name = "DiscrepanciesFound"
