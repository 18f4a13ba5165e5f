// Package social holds the plain types and pure rules of people, posts and
// notifications. Who may see a post is not among them: that rule is in SQL. It imports nothing of ours outside internal.
package social

import (
	"regexp"
	"strings"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
)

// UserID is 0 for an anonymous viewer.
type UserID = int64

type UserStatus string

const (
	Active    UserStatus = "ACTIVE"
	Suspended UserStatus = "SUSPENDED"
	Deleted   UserStatus = "DELETED"
)

// FollowState is where one person stands with another.
type FollowState string

const (
	NotFollowing FollowState = "NONE"
	Requested    FollowState = "REQUESTED"
	Following    FollowState = "FOLLOWING"
)

const (
	maxHandle      = 30
	maxDisplayName = 50
	maxBio         = 500
)

var handlePattern = regexp.MustCompile(`^\w+$`)

// Profile is what a person says of themselves.
type Profile struct {
	Handle      string
	DisplayName string
	Bio         string
	AvatarURL   *string
	IsPrivate   bool
}

// Check names the first field that is not acceptable.
func (p Profile) Check() error {
	if !isHandle(p.Handle) {
		return fault.BadInput("handle", "a handle is 1 to %d ASCII letters, digits and underscores", maxHandle)
	}
	if err := text.CheckName("displayName", p.DisplayName, maxDisplayName); err != nil {
		return err
	}
	if err := text.Check("bio", p.Bio, maxBio); err != nil {
		return err
	}
	if p.AvatarURL != nil {
		return text.CheckURL("avatarUrl", *p.AvatarURL)
	}
	return nil
}

func isHandle(handle string) bool {
	return len(handle) <= maxHandle && handlePattern.MatchString(handle)
}

// FoldHandle returns the form in which handles are compared, or "" for what nobody can hold.
func FoldHandle(typed string) string {
	handle := strings.TrimPrefix(strings.TrimSpace(typed), "@")
	if !isHandle(handle) {
		return ""
	}
	return strings.ToLower(handle)
}
