package rule

import (
	"slices"

	"github.com/refract/refract/internal/social"
)

// Replying is whom the author of a thread lets reply.
type Replying struct {
	Policy social.ReplyPolicy
	// Mentions are the root's. They are loaded only if the policy names them.
	Mentions []social.Mention
}

// Admits is for a viewer who may take part in a post of the thread. isFollowed says whether the root's author follows them.
func (r Replying) Admits(c Case, isFollowed func() bool) bool {
	switch {
	case r.Policy == social.RepliesByEveryone, c.Viewer == c.Root.AuthorID:
		return true
	case r.Policy == social.RepliesByFollowers:
		return c.ToRootAuthor.Follows
	case r.Policy == social.RepliesByFollowed:
		return isFollowed()
	case r.Policy == social.RepliesByMentioned:
		return slices.ContainsFunc(r.Mentions, func(m social.Mention) bool { return m.UserID == c.Viewer })
	}
	return false
}
