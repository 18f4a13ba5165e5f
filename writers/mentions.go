package writers

import (
	"context"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// readMarkup finds a text's hashtags, and ties its mentions to people. A handle
// that the post mentioned before keeps its person, though it may have changed hands.
func readMarkup(ctx context.Context, tx *txn.Tx, text string, earlier []social.Mention) ([]social.Mention, []string, error) {
	written, hashtags := social.ReadMarkup(text)
	mentions := []social.Mention{}
	if len(written) == 0 {
		return mentions, hashtags, nil
	}
	users, err := db.New(tx).UsersByHandle(ctx, each.To(written, func(m social.Mention) string { return m.Handle }))
	if err != nil {
		return nil, nil, err
	}
	holders := map[string]social.UserID{}
	for _, user := range users {
		holders[user.Handle] = user.ID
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
