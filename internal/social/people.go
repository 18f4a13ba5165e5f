// Package social holds the plain types and pure rules of people, posts and
// notifications. Who may see what is in package rule.
package social

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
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

// FollowState says whether one person follows another.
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

// Profile holds the fields that a person sets.
type Profile struct {
	Handle      string
	DisplayName string
	Bio         string
	// AvatarURL is the id of an upload, if it is no URL.
	AvatarURL *string
	IsPrivate bool
	// Attributes is a JSON object of the adopter's own.
	Attributes *string `bson:",omitempty"`
}

// Check reports the first invalid field.
func (p Profile) Check() error {
	if !isHandle(p.Handle) {
		return fault.BadInput("handle", "a handle is 1 to %d ASCII letters, digits and underscores", maxHandle)
	}
	err := cmp.Or(text.CheckName("displayName", p.DisplayName, maxDisplayName), text.Check("bio", p.Bio, maxBio), checkAttributes(p.Attributes))
	if err != nil || p.AvatarURL == nil {
		return err
	}
	return text.CheckURL("avatarUrl", *p.AvatarURL)
}

// CheckEdit is Check for a change to a stored profile. An unchanged name passes even if the
// rules have tightened since, so that it never blocks another change.
func (p Profile) CheckEdit(stored Profile) error {
	if p.DisplayName == stored.DisplayName {
		p.DisplayName = p.Handle
	}
	if p.AvatarUpload() != 0 && p.AvatarUpload() == stored.AvatarUpload() {
		p.AvatarURL = nil
	}
	return p.Check()
}

// AvatarUpload is 0 unless the avatar is an upload.
func (p Profile) AvatarUpload() int64 { return ident.Upload.Parse(lo.FromPtr(p.AvatarURL)) }

// ShownName makes a stored name safe to show. A blank one is replaced by the handle or slug.
func ShownName(name, handle string) string {
	if text.IsBlank(name) {
		return handle
	}
	return text.ShownName(name)
}

func isHandle(handle string) bool {
	return len(handle) <= maxHandle && handlePattern.MatchString(handle)
}

// FoldHandle returns the form in which a typed or pasted handle is compared, or "" for an invalid handle.
func FoldHandle(typed string) string {
	handle := text.Trim(strings.TrimPrefix(text.Pasted(typed), "@"))
	if !isHandle(handle) {
		return ""
	}
	return strings.ToLower(handle)
}
