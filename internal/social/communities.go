package social

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
)

type CommunityID = int64

// Role is a member's rank in a community. It is empty for anyone else.
type Role string

const (
	Owner     Role = "OWNER"
	Moderator Role = "MODERATOR"
	Member    Role = "MEMBER"
)

func (r Role) Moderates() bool { return r == Owner || r == Moderator }

const (
	maxCommunityName = 100
	maxDescription   = 1000
)

var slugPattern = regexp.MustCompile(`^[\w-]{1,50}$`)

// FoldSlug returns the form in which a typed or pasted slug is compared, or "" for an invalid slug.
func FoldSlug(typed string) string {
	return strings.ToLower(slugPattern.FindString(text.Pasted(typed)))
}

// Community holds the fields that its owners set.
type Community struct {
	Slug        string
	Name        string
	Description string
	IsPrivate   bool
}

// Check reports the first invalid field.
func (c Community) Check() error {
	if !slugPattern.MatchString(c.Slug) {
		return fault.BadInput("slug", "a slug is 1 to 50 ASCII letters, digits, hyphens and underscores")
	}
	return cmp.Or(text.CheckName("name", c.Name, maxCommunityName), text.Check("description", c.Description, maxDescription))
}

// CheckEdit is Check for a change to a stored community. As in a profile, an unchanged name passes.
func (c Community) CheckEdit(stored Community) error {
	if c.Name == stored.Name {
		c.Name = c.Slug
	}
	return c.Check()
}
