package facts

import (
	"github.com/samber/lo"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
)

var (
	mutes = define(definition{name: "mutes", query: `
		SELECT ROW(ARRAY(SELECT ROW(folded, ends_at) FROM muted_words WHERE user_id = k.id ORDER BY folded),
			ARRAY(SELECT ROW(root_id, ends_at) FROM muted_threads WHERE user_id = k.id ORDER BY root_id))`},
		func(m *rule.Mutes) int {
			return 16*len(m.Threads) + lo.SumBy(m.Words, func(word rule.MutedWord) int { return 24 + len(word.Folded) })
		})
	content = define[social.Content](definition{name: "content", use: once, query: `
		SELECT ROW(text, media, content_warning, attributes) FROM posts WHERE id = k.id`}, nil)
)

// Mutes includes those that have ended, until a job removes them.
func (v *View) Mutes(viewer social.UserID) rule.Mutes {
	if viewer == 0 {
		return rule.Mutes{}
	}
	return lo.FromPtr(mutes.of(v, viewer))
}

// Muting is for a caller that has no card of the post. It reads the text only for a viewer who has muted words.
func (v *View) Muting(post Judged) rule.Muting {
	muted := v.Mutes(post.Viewer)
	if !post.Exists() {
		return rule.Muting{}
	}
	return muted.On(post.ID, post.Case, post.Verdict, v.Latest(), func() social.Content { return lo.FromPtr(content.of(v, post.ID)) })
}

// LacksText says that Muting has asked for a post's text, which the next run will have.
func (v *View) LacksText(id social.PostID) bool { return lo.HasKey(v.missed, content.key(id, 0)) }
