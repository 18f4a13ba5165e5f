package social

import (
	"strings"
	"testing"
	"unicode/utf16"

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

func FuzzMarkupStandsWhereItsRangeSays(f *testing.F) {
	for _, text := range []string{"😀 @Ana 你＠bo_1", "a@b.com @ana@example.com", "#数据库，学习#Go ＃ＧＯ #️⃣a", "https://example.com/@ana#top #after", "#Straße #ǅ", "#a½", "#J\u030c"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		units, end := utf16.Encode([]rune(text)), 0
		for mark := range Markup(text) {
			require.True(t, end <= mark.Range.Start && mark.Range.Start < mark.Range.End && mark.Range.End <= len(units), mark)
			end = mark.Range.End
			written := utf16.Decode(units[mark.Range.Start:end])
			if mark.Handle != "" {
				require.Contains(t, "@＠", string(written[0]))
				require.Equal(t, strings.ToLower(string(written[1:])), mark.Handle)
				continue
			}
			// A client links a hashtag by either form, and both must lead to it.
			for _, link := range []string{string(written), "#" + mark.Hashtag} {
				_, hashtags := ReadMarkup(link)
				require.Equal(t, []string{mark.Hashtag}, hashtags, "%+q", link)
			}
		}
		_, hashtags := ReadMarkup(text)
		require.LessOrEqual(t, len(hashtags), maxHashtags)
	})
}
