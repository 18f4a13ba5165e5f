// Package rule is the one definition of who may see what: pure functions from facts to a verdict.
// A status or an audience that it does not name admits nobody. docs/visibility.md says the same in words.
package rule

import (
	"cmp"
	"slices"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
)

// Verdict is the decision on one post for one viewer.
type Verdict struct {
	// HiddenAs is empty, or the first rule that hides the post.
	HiddenAs page.Reason
	// InOpenThread is set for a reply, hidden or not, whose thread the viewer may read.
	InOpenThread bool
	// MayTakePart lets the viewer reply, react and be notified, if the post is published. Being its author or a moderator is not enough.
	MayTakePart bool
	// MayBeReviewed lets an admin open the post although it is hidden, and the viewer too if Moderates is set.
	MayBeReviewed, Moderates bool
	// Shown is the root's visibility, or a narrower one that the post was written for.
	Shown social.Visibility
	// Audience is the same for every viewer.
	Audience Audience
}

// Audience is who may read something.
type Audience struct {
	// Of is COMMUNITY for the members. FOLLOWERS and PRIVATE refer to the root's author.
	Of social.Visibility
	// PrivateAt shuts out whoever has followed or joined since then, without approval.
	PrivateAt Instant
}

// JudgePerson returns the rule that hides a person from a viewer, if any. A nil person does not exist.
func JudgePerson(isViewer bool, person *Person, tie Tie) page.Reason {
	switch {
	case person == nil:
		return page.Deleted
	case isViewer:
		return ""
	case person.Status != social.Active:
		return page.AuthorUnavailable
	case tie.IsBlocked:
		return page.Blocked
	}
	return ""
}

// JudgePost hides a post if any of its facts is missing.
func JudgePost(c Case) Verdict {
	if !c.Exists() {
		return Verdict{HiddenAs: page.Deleted}
	}
	v := Verdict{Shown: c.Root.Visibility, Moderates: Moderates(c.Community, c.Membership, c.ViewerIsActive)}
	if (v.Shown == social.Public || v.Shown == social.Followers) && c.Post.WrittenFor != social.Public {
		v.Shown = c.Post.WrittenFor
	}
	threadPrivateAt := Never
	if c.Community != nil {
		threadPrivateAt = c.privateAt(c.Root)
	}
	v.Audience = c.audience(v.Shown, min(c.privateAt(c.Post), threadPrivateAt))

	isReply := c.Post.RootID != 0
	ofThread := cmp.Or(
		hideIf(isReply && c.Root.Status != social.Published, page.Deleted),
		hideIf(c.Community != nil && c.Community.IsGone, page.Deleted),
		absence(c.RootAuthor),
		hideIf(c.IsBanned, page.Community),
		hideIf(hasBlock(c.ToRootAuthor) && !v.Moderates, page.Blocked),
		c.outside(c.audience(c.Root.Visibility, threadPrivateAt), v.Moderates))
	ofWords := c.outside(v.Audience, v.Moderates)
	if c.Post.AuthorID != c.Viewer || c.Post.Status == social.Erased {
		v.HiddenAs = cmp.Or(
			hideIf(c.Post.Status != social.Published, page.Deleted),
			absence(c.Author),
			hideIf(hasBlock(c.ToAuthor) && !v.Moderates, page.Blocked),
			ofThread, ofWords,
			hideIf(c.Post.IsHidden && !v.Moderates, page.Hidden))
	}
	v.InOpenThread = isReply && ofThread == ""
	v.MayTakePart = cmp.Or(absence(c.Author), ofThread, ofWords) == "" && !hasBlock(c.ToAuthor) && !hasBlock(c.ToRootAuthor) && !c.Post.IsHidden
	v.MayBeReviewed = (c.Post.Status == social.Published || c.Post.Status == social.TakenDown) && MayBeReviewed(c.Author) && v.Audience.Of != social.Private
	return v
}

// Moderates says whether a viewer is in charge of a community. Nil stands for no community, or no membership.
func Moderates(community *Community, member *Membership, isActive bool) bool {
	return community != nil && !community.IsGone && member != nil && member.Role.Moderates() && isActive
}

// Block is one that lies between the viewer and the author of a thread.
type Block struct {
	At Instant
	// EndedFollow says that the viewer followed them until then.
	EndedFollow bool
}

// MayReport is true of a post that the viewer can see, or could if there had been no block.
func MayReport(c Case, publishedAt Instant, blocks []Block) bool {
	c.ToAuthor.Blocks, c.ToAuthor.IsBlocked, c.ToRootAuthor.Blocks, c.ToRootAuthor.IsBlocked = false, false, false, false
	for _, block := range blocks {
		if block.EndedFollow && publishedAt < block.At {
			c.ToRootAuthor = Tie{Follows: true, WasApproved: true}
		}
	}
	// Whoever hid a reply has read it.
	hiddenAs := JudgePost(c).HiddenAs
	return hiddenAs == "" || hiddenAs == page.Hidden && c.Root.AuthorID == c.Viewer
}

// MayBeReviewed says whether an admin may open a person who is hidden.
func MayBeReviewed(person *Person) bool {
	return person.Status == social.Active || person.Status == social.Suspended
}

// Exists is false if the post, or anything that it belongs to, has no row.
func (c Case) Exists() bool {
	return c.Post != nil && c.Root != nil && c.Author != nil && c.RootAuthor != nil && (c.Community != nil) == (c.Post.CommunityID != 0)
}

// IsPrivateNow is about the post's community, or outside one the account of the root's author.
func (c Case) IsPrivateNow() bool {
	if c.Community != nil {
		return c.Community.IsPrivate
	}
	return c.RootAuthor.IsPrivate
}

// privateAt is a post's own, unless its author has made its community public since they wrote it.
func (c Case) privateAt(post *Post) Instant {
	isOpened := func(opening Opening) bool { return opening.By == post.AuthorID && opening.At > post.WrittenAt }
	if c.Community != nil && (post.WrittenAt == Never || slices.ContainsFunc(c.Community.Openings, isOpened)) {
		return Never
	}
	return post.PrivateAt
}

// audience is what a visibility means, given whether its community or account is private, or was when it was written.
func (c Case) audience(chosen social.Visibility, privateAt Instant) Audience {
	isOpen := !c.IsPrivateNow() && privateAt == Never
	switch {
	case isOpen && (chosen == social.Public || chosen == social.InCommunity):
		return Audience{social.Public, privateAt}
	case chosen == social.Public || chosen == social.Followers:
		return Audience{social.Followers, privateAt}
	case chosen == social.InCommunity:
		return Audience{social.InCommunity, privateAt}
	}
	return Audience{social.Private, privateAt}
}

// outside returns why an audience excludes the viewer, if it does.
func (c Case) outside(audience Audience, moderates bool) page.Reason {
	belongs := moderates || c.enteredAt() < audience.PrivateAt
	switch {
	case audience.Of == social.Public:
		return ""
	case audience.Of == social.InCommunity:
		return hideIf(!belongs, page.Community)
	case c.Root.AuthorID == c.Viewer:
		return ""
	}
	return hideIf(audience.Of != social.Followers || !belongs, page.Audience)
}

// enteredAt is when the viewer joined the community, or outside one began to follow the root's author. An approval counts as older than every post.
func (c Case) enteredAt() Instant {
	member, follow := c.Membership, c.ToRootAuthor
	switch {
	case member != nil && member.WasApproved:
		return Always
	case member != nil:
		return member.JoinedAt
	case c.Community != nil || !follow.Follows:
		return Never
	case follow.WasApproved:
		return Always
	}
	return follow.FollowedAt
}

func absence(person *Person) page.Reason {
	switch person.Status {
	case social.Active:
		return ""
	case social.Deleted:
		return page.Deleted
	}
	return page.AuthorUnavailable
}

func hasBlock(tie Tie) bool { return tie.Blocks || tie.IsBlocked }

func hideIf(isHidden bool, reason page.Reason) page.Reason {
	if isHidden {
		return reason
	}
	return ""
}
