package writers

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/handles"
	"github.com/refract/refract/writers/txn"
)

// readMarkup finds a text's hashtags, and resolves its mentions. A handle that the post already
// mentioned keeps its person, even if someone else has the handle now.
func readMarkup(ctx context.Context, tx *txn.Tx, text string, earlier []social.Mention) ([]social.Mention, []string, error) {
	written, hashtags := social.ReadMarkup(text)
	mentions := []social.Mention{}
	if len(written) == 0 {
		return mentions, hashtags, nil
	}
	holders, err := handles.Resolve(ctx, tx, xslices.Map(written, func(m social.Mention) string { return m.Handle })...)
	if err != nil {
		return nil, nil, err
	}
	for _, mention := range earlier {
		holders[mention.Handle] = mention.UserID
	}
	for _, mention := range written {
		if mention.UserID = holders[mention.Handle]; mention.UserID != 0 && len(mentions) < social.MaxMentions {
			mentions = append(mentions, mention)
		}
	}
	return mentions, hashtags, nil
}
