package social

import (
	"cmp"
	"math"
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

const (
	// MaxAncestors is the most ancestors whose ids a reply stores.
	MaxAncestors = 50
	maxPostText  = 5000
	MaxMedia     = 9
	maxAltText   = 1000
	maxWarning   = 200
)

// ReplyPolicy says who may reply in a thread, besides its author.
type ReplyPolicy string

const (
	RepliesByEveryone  ReplyPolicy = "EVERYONE"
	RepliesByFollowers ReplyPolicy = "FOLLOWERS"
	RepliesByFollowed  ReplyPolicy = "FOLLOWED"
	RepliesByMentioned ReplyPolicy = "MENTIONED"
)

type MediaKind string

// Media is a file kept elsewhere.
type Media struct {
	Kind    MediaKind `json:"kind"`
	URL     string    `json:"url"`
	AltText *string   `json:"altText,omitempty"`
	Width   *int      `json:"width,omitempty"`
	Height  *int      `json:"height,omitempty"`
}

// MediaList is a post's media, as its row holds them.
type MediaList = []Media

// Content is what an author writes. The API's inputs, the writers and the cards all share it.
// Its JSON is hashed for idempotency keys, so a new field needs the tag `json:",omitzero"`.
type Content struct {
	Text           string
	Media          []Media
	ContentWarning *string `json:",omitzero" bson:",omitempty"`
}

// ContentEdit is a change to Content. A nil field stays as it is.
type ContentEdit struct {
	Text  *string
	Media *[]Media
	// ContentWarning is cleared by a blank one.
	ContentWarning *string
}

func (e ContentEdit) Apply(c Content) Content {
	return Content{lo.FromPtrOr(e.Text, c.Text), lo.FromPtrOr(e.Media, c.Media), cmp.Or(e.ContentWarning, c.ContentWarning)}.Tidy()
}

// Tidy drops a warning that shows nothing.
func (c Content) Tidy() Content {
	c.ContentWarning = text.UnlessBlank(c.ContentWarning)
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
	return strings.Join(append(c.Texts(), xslices.Map(c.Media, func(m Media) string { return m.URL })...), "\n")
}

// Check reports the first invalid field.
func (c Content) Check() error {
	if err := cmp.Or(text.Check("text", c.Text, maxPostText), text.Check("contentWarning", lo.FromPtr(c.ContentWarning), maxWarning)); err != nil {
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

func (m Media) check() error {
	for _, side := range []*int{m.Width, m.Height} {
		if side != nil && (*side < 1 || *side > math.MaxInt32) {
			return fault.BadInput("media", "the width and height of media must be positive")
		}
	}
	return cmp.Or(text.Check("altText", lo.FromPtr(m.AltText), maxAltText), text.CheckURL("media", m.URL))
}
