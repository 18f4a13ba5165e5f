package model

import "fmt"

// step makes up a move for a person. It returns nil if there is none, or if the schema and
// the rules leave its outcome open.
type step struct {
	mutation string
	weight   int
	make     func(*game, *person) *move
}

// move is one mutation, with the model's verdict on it.
type move struct {
	by              *person
	call, selection string
	allowed         bool
	// harmless moves are open to someone who is suspended.
	harmless bool
	// apply changes the model. It gets the id that the selection asks for.
	apply func(id string)
}

func (p *person) calls(format string, arguments ...any) *move {
	return &move{by: p, call: fmt.Sprintf(format, arguments...), allowed: true}
}

func (m *move) onlyIf(allowed bool) *move {
	m.allowed = allowed
	return m
}

func (m *move) harmlessIf(harmless bool) *move {
	m.harmless = harmless
	return m
}

// callsHarmless is calls for a mutation that only protects its caller, or withdraws something of theirs, or that nobody else sees.
func (p *person) callsHarmless(format string, arguments ...any) *move {
	return p.calls(format, arguments...).harmlessIf(true)
}

func (m *move) then(apply func()) *move {
	m.apply = func(string) { apply() }
	return m
}

func (m *move) creates(field string, apply func(id string)) *move {
	m.selection, m.apply = field+" { id }", apply
	return m
}

var steps = []step{
	{"createProfile", 1, (*game).arrive},
	{"updateProfile", 3, (*game).togglePrivacy},
	{"deleteAccount", 1, (*game).depart},
	{"setUserSuspended", 4, (*game).suspend},
	{"setFollowing", 7, (*game).follow},
	{"setFollowing", 1, (*game).unfollow},
	{"answerFollowRequest", 3, (*game).answer},
	{"removeFollower", 1, (*game).removeFollower},
	{"setBlocked", 5, (*game).block},
	{"setMuted", 4, (*game).mute},

	{"createCommunity", 1, (*game).found},
	{"updateCommunity", 2, (*game).toggleCommunity},
	{"setJoined", 3, (*game).join},
	{"setJoined", 1, (*game).leave},
	{"setCommunityMember", 3, (*game).appoint},
	{"removeCommunityMember", 2, (*game).expel},
	{"setCommunityInvited", 2, (*game).invite},

	{"createReport", 3, (*game).report},
	{"resolveReport", 2, (*game).resolve},
	{"appealModerationAction", 2, (*game).appeal},
	{"setCommunityBanned", 3, (*game).ban},
	{"setCommunityTakenDown", 2, (*game).takeCommunityDown},
	{"setReplyHidden", 3, (*game).hide},
	{"setWordMuted", 3, (*game).muteWord},
	{"setThreadMuted", 2, (*game).muteThread},

	{"createPost", 8, (*game).write},
	{"createReply", 8, (*game).reply},
	{"updatePost", 4, (*game).edit},
	{"publishPost", 2, (*game).publish},
	{"deletePost", 3, (*game).trash},
	{"restorePost", 2, (*game).restore},
	{"setPostTakenDown", 4, (*game).takeDown},
	{"setLiked", 8, (*game).like},
	{"setReposted", 7, (*game).repost},

	{"setPinned", 2, (*game).pin},
	{"addFavorite", 3, (*game).save},
	{"removeFavorite", 1, (*game).unsave},
	{"createFavoriteFolder", 2, (*game).newFolder},
	{"renameFavoriteFolder", 1, (*game).renameFolder},
	{"deleteFavoriteFolder", 1, (*game).deleteFolder},
	{"recordPostView", 5, (*game).view},
	{"removeFromHistory", 1, (*game).forget},
	{"clearHistory", 1, (*game).clearHistory},

	{"markNotificationsRead", 2, (*game).read},
	{"markAllNotificationsRead", 1, (*game).readAll},
	{"dismissNotification", 2, (*game).dismiss},
}
