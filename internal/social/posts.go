package social

import (
	"cmp"
	"math"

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
	Text  string
	Media []Media
}

// ContentEdit is a change to Content. A nil field stays as it is.
type ContentEdit struct {
	Text  *string
	Media *[]Media
}

func (e ContentEdit) Apply(c Content) Content {
	return Content{lo.FromPtrOr(e.Text, c.Text), lo.FromPtrOr(e.Media, c.Media)}
}

// Check reports the first invalid field.
func (c Content) Check() error {
	if err := text.Check("text", c.Text, maxPostText); err != nil {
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
