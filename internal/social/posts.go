package social

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
)

type PostID = int64

type PostStatus string

const (
	Draft     PostStatus = "DRAFT"
	Published PostStatus = "PUBLISHED"
	Trashed   PostStatus = "TRASHED"
	TakenDown PostStatus = "TAKEN_DOWN"
	// Erased is a post whose content is gone for good. No client sees it.
	Erased PostStatus = "ERASED"
)

type Visibility string

const (
	Public      Visibility = "PUBLIC"
	Followers   Visibility = "FOLLOWERS"
	InCommunity Visibility = "COMMUNITY"
	Private     Visibility = "PRIVATE"
)

// DefaultVisibility is that of a post which names none.
func DefaultVisibility(hasCommunity bool) Visibility {
	if hasCommunity {
		return InCommunity
	}
	return Public
}

const (
	// MaxAncestors is the most ancestors whose ids a reply stores.
	MaxAncestors = 50
	maxPostText  = 5000
	maxWarning   = 200
)

// ReplyPolicy says who may reply in a thread, besides its author.
type ReplyPolicy string

const (
	RepliesByEveryone  ReplyPolicy = "EVERYONE"
	RepliesByFollowers ReplyPolicy = "FOLLOWERS"
	RepliesByFollowed  ReplyPolicy = "FOLLOWED"
	RepliesByMentioned ReplyPolicy = "MENTIONED"
	RepliesByNobody    ReplyPolicy = "NOBODY"
)

// Content is what an author writes. The API's inputs, the writers and the cards all share it.
// Its JSON is hashed for idempotency keys, so a new field needs the tag `json:",omitzero"`.
type Content struct {
	Text           string
	Media          []Media
	ContentWarning *string `json:",omitzero" bson:",omitempty"`
	// Attributes is a JSON object of the adopter's own.
	Attributes *string `json:",omitzero" bson:",omitempty"`
}

// ContentEdit is a change to Content. A nil field stays as it is.
type ContentEdit struct {
	Text  *string
	Media *[]Media
	// These are cleared by a blank one.
	ContentWarning, Attributes *string
}

func (e ContentEdit) Apply(c Content) Content {
	return Content{lo.FromPtrOr(e.Text, c.Text), lo.FromPtrOr(e.Media, c.Media), cmp.Or(e.ContentWarning, c.ContentWarning), cmp.Or(e.Attributes, c.Attributes)}.Tidy()
}

// Tidy drops a warning that shows nothing, and the links of uploads, which expire.
func (c Content) Tidy() Content {
	if c.ContentWarning, c.Attributes = text.UnlessBlank(c.ContentWarning), text.UnlessBlank(c.Attributes); len(c.Media) > 0 {
		c.Media = xslices.Map(c.Media, Media.tidy)
	}
	return c
}

// Texts lists all that a reader is shown in words.
func (c Content) Texts() []string {
	texts := []string{lo.FromPtr(c.ContentWarning), c.Text}
	for _, media := range c.Media {
		texts = append(texts, lo.FromPtr(media.AltText))
	}
	return lo.Compact(texts)
}

// Transcript is the whole content as one text.
func (c Content) Transcript() string {
	media := xslices.Map(c.Media, func(m Media) string { return lo.FromPtrOr(m.UploadID, m.URL) })
	return strings.Join(lo.Compact(slices.Concat(c.Texts(), media, []string{lo.FromPtr(c.Attributes)})), "\n")
}

// Check reports the first invalid field.
func (c Content) Check() error {
	if err := cmp.Or(text.Check("text", c.Text, maxPostText), text.Check("contentWarning", lo.FromPtr(c.ContentWarning), maxWarning), checkAttributes(c.Attributes)); err != nil {
		return err
	}
	if text.IsBlank(c.Text) && len(c.Media) == 0 {
		return fault.BadInput("text", "a post needs text or media")
	}
	if len(c.Media) > MaxMedia {
		return fault.BadInput("media", "a post has at most %d media", MaxMedia)
	}
	return cmp.Or(xslices.Map(c.Media, Media.check)...)
}
