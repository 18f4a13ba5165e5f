package gate

import (
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections/cards"
)

// A link is the same for linkPeriod, so that it can be cached. It lasts linkLife from the start of
// that period, which leaves a request half a minute between the rule and the link.
const linkPeriod, linkLife = 2 * time.Minute, 270 * time.Second

type baseKey struct{}

// WithBaseURL sets where this caller's links lead.
func WithBaseURL(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, baseKey{}, address)
}

// BaseURL is empty outside a request.
func BaseURL(ctx context.Context) string {
	address, _ := ctx.Value(baseKey{}).(string)
	return address
}

// Grant is the encrypted content of a link to an upload.
type Grant struct {
	IsThumbnail bool  `json:"t,omitempty"`
	ExpiresAt   int64 `json:"e"`
}

func (g *Gate) link(ctx context.Context, upload string, isThumbnail bool) string {
	grant := Grant{isThumbnail, time.Now().Truncate(linkPeriod).Add(linkLife).Unix()}
	return BaseURL(ctx) + social.MediaPath + upload + "/" + g.Cursors.Scope("media", upload).Seal(grant)
}

// OpenLink reports whether a link is ours, and has not expired.
func (g *Gate) OpenLink(upload, token string) (grant Grant, isLive bool) {
	isLive = g.Cursors.Scope("media", upload).Open(token, &grant) && time.Now().Unix() < grant.ExpiresAt
	return grant, isLive
}

// WithLinks is for the media of a post that has passed the rule. Only its author learns of an upload that is not ready.
func (g *Gate) WithLinks(ctx context.Context, media []social.Media, showsUnready bool) []social.Media {
	return lo.FilterMap(media, func(m social.Media, _ int) (social.Media, bool) {
		if m.IsUpload() {
			if m.URL = g.link(ctx, *m.UploadID, false); m.Kind == social.Image {
				m.ThumbnailURL = new(g.link(ctx, *m.UploadID, true))
			}
		}
		return m, showsUnready || m.IsReady()
	})
}

// postWithLinks copies a card that has uploads, since cards are shared.
func (g *Gate) postWithLinks(ctx context.Context, card *cards.Post, isOwn bool) *cards.Post {
	if !slices.ContainsFunc(card.Media, social.Media.IsUpload) {
		return card
	}
	shown := *card
	shown.Media = g.WithLinks(ctx, card.Media, isOwn)
	return &shown
}

// userWithLinks does the same for an avatar.
func (g *Gate) userWithLinks(ctx context.Context, user *User) *User {
	if user.AvatarThumbnailURL = user.AvatarURL; user.AvatarURL != nil && user.AvatarUpload() != 0 {
		shown, upload := *user.User, ident.Upload.Format(user.AvatarUpload())
		user.User, shown.AvatarURL, user.AvatarThumbnailURL = &shown, new(g.link(ctx, upload, false)), new(g.link(ctx, upload, true))
	}
	return user
}
