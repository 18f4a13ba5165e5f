package rule

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
)

// publicReply is person 2's reply to person 1's public post, as person 3 sees it. The viewer follows person 1 since time 10.
func publicReply() Case {
	post := func(author, root int64) *Post {
		return &Post{AuthorID: author, RootID: root, Status: social.Published, Visibility: social.Public, WrittenFor: social.Public, PrivateAt: Never, WrittenAt: 5}
	}
	return Case{
		Viewer: 3, Post: post(2, 100), Root: post(1, 0), Author: &Person{Status: social.Active}, RootAuthor: &Person{Status: social.Active},
		ToRootAuthor: Tie{Follows: true, FollowedAt: 10},
	}
}

// inOpenedCommunity moves the thread to a community that was private when the reply was written, and that the viewer joined at time 10.
func inOpenedCommunity(c *Case, role social.Role) {
	c.Post.CommunityID, c.Root.CommunityID, c.Root.Visibility, c.Post.PrivateAt = 7, 7, social.InCommunity, 5
	c.Community, c.Membership = &Community{}, &Membership{CommunityID: 7, Role: role, JoinedAt: 10}
}

func TestTheFirstRuleThatHidesAPost(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*Case)
		want   page.Reason
	}{
		"none":                            {func(*Case) {}, ""},
		"no post":                         {func(c *Case) { c.Post = nil }, page.Deleted},
		"no root author":                  {func(c *Case) { c.RootAuthor = nil }, page.Deleted},
		"no community":                    {func(c *Case) { c.Post.CommunityID = 7 }, page.Deleted},
		"an unknown status of the post":   {func(c *Case) { c.Post.Status = "NEW" }, page.Deleted},
		"an unknown status of the root":   {func(c *Case) { c.Root.Status = "NEW" }, page.Deleted},
		"an unknown status of the author": {func(c *Case) { c.Author.Status = "NEW" }, page.AuthorUnavailable},
		"an unknown audience":             {func(c *Case) { c.Root.Visibility = "NEW" }, page.Audience},
		"written for an unknown audience": {func(c *Case) { c.Post.WrittenFor = "NEW" }, page.Audience},
		"blocked by the root's author":    {func(c *Case) { c.ToRootAuthor.IsBlocked = true }, page.Blocked},
		"one's own, in the trash":         {func(c *Case) { c.Viewer, c.Post.Status = 2, social.Trashed }, ""},
		"one's own, erased":               {func(c *Case) { c.Viewer, c.Post.Status = 2, social.Erased }, page.Deleted},
		"only asked to follow":            {func(c *Case) { c.RootAuthor.IsPrivate, c.ToRootAuthor = true, Tie{HasAsked: true} }, page.Audience},
		"followed after it was private":   {func(c *Case) { c.Post.PrivateAt = 10 }, page.Audience},
		"followed before it was private":  {func(c *Case) { c.Post.PrivateAt = 11 }, ""},
		"followed later, but approved":    {func(c *Case) { c.Post.PrivateAt, c.ToRootAuthor.WasApproved = 5, true }, ""},
		"joined after it was private":     {func(c *Case) { inOpenedCommunity(c, social.Member) }, page.Community},
		"opened by its own author":        {func(c *Case) { inOpenedCommunity(c, social.Member); c.Community.Openings = []Opening{{2, 6}} }, ""},
		"opened by someone else":          {func(c *Case) { inOpenedCommunity(c, social.Member); c.Community.Openings = []Opening{{1, 6}} }, page.Community},
		"a moderator, despite a block": {func(c *Case) {
			inOpenedCommunity(c, social.Moderator)
			c.ViewerIsActive, c.ToAuthor.IsBlocked = true, true
		}, ""},
		"hidden by the thread's author": {func(c *Case) { c.Post.IsHidden = true }, page.Hidden},
		"one's own, hidden":             {func(c *Case) { c.Viewer, c.Post.IsHidden = 2, true }, ""},
		"banned from a public community": {func(c *Case) {
			inOpenedCommunity(c, social.Member)
			c.Post.PrivateAt, c.Membership, c.IsBanned = Never, nil, true
		}, page.Community},
		"a moderator of a deleted community": {func(c *Case) {
			inOpenedCommunity(c, social.Moderator)
			c.ViewerIsActive, c.Community.IsGone = true, true
		}, page.Deleted},
		"a suspended moderator": {func(c *Case) { inOpenedCommunity(c, social.Moderator) }, page.Community},
	} {
		c := publicReply()
		test.change(&c)
		verdict := JudgePost(c)
		assert.Equal(t, test.want, verdict.HiddenAs, name)
		assert.False(t, verdict.HiddenAs != "" && verdict.MayTakePart && c.Post.Status == social.Published, name)
	}
}
