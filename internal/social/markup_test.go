package social

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/each"
)

func TestReadMarkup(t *testing.T) {
	for text, want := range map[string]struct{ handles, hashtags []string }{
		"write to a@b.com":                     {},
		"@ana's idea, (@Ben)":                  {handles: []string{"ana", "ben"}},
		"谢谢@wei帮忙，＠ana":                        {handles: []string{"wei", "ana"}},
		"@ana@example.com @josé":               {},
		"#数据库，很好 学习#Go #go ＃ＧＯ":                {hashtags: []string{"数据库", "go"}},
		"C#7, #1 and #️⃣a":                     {},
		"https://example.com/@ana#top #after":  {hashtags: []string{"after"}},
		"@a_handle_that_is_longer_than_thirty": {},
	} {
		mentions, hashtags := ReadMarkup(text)
		require.ElementsMatch(t, want.handles, each.To(mentions, func(m Mention) string { return m.Handle }), text)
		require.ElementsMatch(t, want.hashtags, hashtags, text)
	}
}

func TestMentionRangesCountUTF16(t *testing.T) {
	mentions, _ := ReadMarkup("😀 @ana 你＠bo")
	require.Equal(t, []Range{{3, 7}, {9, 12}}, each.To(mentions, func(m Mention) Range { return m.Range }))
}
