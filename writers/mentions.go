package writers

import (
	"context"

	"github.com/samber/lo"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/handles"
	"github.com/refract/refract/writers/txn"
)

// readMarkup finds a text's hashtags, and resolves its mentions. A handle that the post already
// mentioned keeps its person, even if someone else has the handle now.
func readMarkup(ctx context.Context, tx *txn.Tx, text string, earlier []social.Mention) ([]social.Mention, []string, error) {
	written, hashtags := social.ReadMarkup(text)
	holders, err := handles.Resolve(ctx, tx, xslices.Map(written, func(m social.Mention) string { return m.Handle })...)
	holders = lo.Assign(holders, lo.SliceToMap(earlier, func(m social.Mention) (string, social.UserID) { return m.Handle, m.UserID }))
	return mentionsOf(written, holders), hashtags, err
}

// mentionsOf leaves out the handles that nobody holds.
func mentionsOf(written []social.Mention, holders map[string]social.UserID) []social.Mention {
	mentions := []social.Mention{}
	for _, mention := range written {
		if mention.UserID = holders[mention.Handle]; mention.UserID != 0 && len(mentions) < social.MaxMentions {
			mentions = append(mentions, mention)
		}
	}
	return mentions
}
