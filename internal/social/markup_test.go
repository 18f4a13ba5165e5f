package social

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/text"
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

		"https://example.org/東京#歴史 https://example.org/café/@ben":                   {},
		"blog.example.com/@ben www.example.org/a/#b 例え.jp/@ben":                     {},
		"HTTP://10.0.0.1:80/?q=a|b&to=@ben ftp://example.org/(a)/#b":                {},
		`https://example.org/a(b/@ben example.org/?q="a"&u=@ben example.org/a[1/#b`: {},
		"(example.org/a)@ana/@ben":                                                  {handles: []string{"ana", "ben"}},
		"(example.org/a)@ben 看https://example.org/a，@ana。#茶":                        {handles: []string{"ben", "ana"}, hashtags: []string{"茶"}},
		"谢谢@wei请看example.org #asp.net":                                              {handles: []string{"wei"}, hashtags: []string{"asp"}},
		"a.com,b.com,c.com,d.com,e.com/@ana @ben":                                   {handles: []string{"ben"}},
		"@ben.de@example.org @ben.x@intranet @ben+x@intranet @ben＠host":             {},
		"@ben.example.org @ben-x.example.org 联系我@example.org":                       {},
		"what the h!@ben, f*$@ben":                                                  {},
		"cafe\u0301@ben @jose\u0301 @ben\u00adny हिन्दी@ben a\u200c#b":              {},
		"Hi @ben. @ana!@bo,@cy/@di *@ed* .@flo 好!@gu 1\ufe0f\u20e3@hal":             {handles: []string{"ben", "ana", "bo", "cy", "di", "ed", "flo", "gu", "hal"}},
		"שלום \u2066@ben\u2069 \u200f#תה\u200f":                                     {handles: []string{"ben"}, hashtags: []string{"תה"}},
		"#کتاب\u200cخانه #ශ්\u200dරී #soft\u00adware":                               {hashtags: []string{"کتاب\u200cخانه", "ශ්\u200dරී", "software"}},
		"#ラ〜メン #ら～めん #ジョン・レノン #おはよ〜 #茶・#水":                                          {hashtags: []string{"ラ〜メン", "ら〜めん", "ジョン・レノン", "おはよ", "茶", "水"}},
		"#col·legi #བོད་ཡིག #м’ята #צה\"ל #ג׳ורג׳ #tea's #one\u200btwo":             {hashtags: []string{"col·legi", "བོད་ཡིག", "м’ята", "צה\"ל", "ג׳ורג׳", "tea", "one"}},
		"#Café #cafe #CAFE\u0301":                                                   {hashtags: []string{"café"}},
		"#C #C# #C++ #F♯, #go++":                                                    {hashtags: []string{"c", "c#", "c++", "f#", "go"}},
		"#\u3164 #\u200c #ـــ #〜 #" + strings.Repeat("a", 101):                      {},
	} {
		mentions, hashtags := ReadMarkup(text)
		assert.ElementsMatch(t, want.handles, xslices.Map(mentions, func(m Mention) string { return m.Handle }), text)
		assert.ElementsMatch(t, want.hashtags, hashtags, text)
	}
}

func TestMentionRangesCountUTF16(t *testing.T) {
	mentions, _ := ReadMarkup("😀 @ana 你＠bo")
	require.Equal(t, []Range{{3, 7}, {9, 12}}, xslices.Map(mentions, func(m Mention) Range { return m.Range }))
}

func TestFoldedHashtags(t *testing.T) {
	require.Equal(t, []string{"cafe", "كتابخانه", "がき", "かき"}, FoldedHashtags("#Café #cafe #کتاب\u200cخانه #كتابخانه #がき #かき"))
}

// These texts would take quadratic time in a careless reader. Each should show the same MB/s at both lengths.
func BenchmarkTheLongestPosts(b *testing.B) {
	for _, piece := range []string{"a.co'", "1.", "#a ", "#茶", "@a.", "@", "!@a", "a.co/#b ", "\u0301", "\u200c", "〜", "c+", "🇯", "#½"} {
		for _, length := range []int{20_000, 200_000} {
			source := "#x" + strings.Repeat(piece, length/len(piece)) + "/#end"
			b.Run(fmt.Sprintf("%+q/%d", piece, length), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					ReadMarkup(source)
					text.Words(source)
					text.Fold(source)
				}
			})
		}
	}
}

func FuzzRangesMatchTheirMarkup(f *testing.F) {
	for _, text := range []string{"😀 @Ana 你＠bo_1", "a@b.com @ana@example.com", "#数据库，学习#Go ＃ＧＯ #️⃣a", "https://example.com/@ana#top #after", "#Straße #ǅ", "#a½", "#J\u030c", "#ラ～メン #C++ #aŀ"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		units, end := utf16.Encode([]rune(text)), 0
		for entity := range Markup(text) {
			require.True(t, end <= entity.Range.Start && entity.Range.Start < entity.Range.End && entity.Range.End <= len(units), entity)
			end = entity.Range.End
			written := utf16.Decode(units[entity.Range.Start:end])
			if entity.Handle != "" {
				require.Contains(t, mentionSigns, string(written[0]))
				require.Equal(t, strings.ToLower(string(written[1:])), entity.Handle)
				continue
			}
			// A client links a hashtag by either form, and both must lead to it.
			for _, link := range []string{string(written), "#" + entity.Hashtag.Shown} {
				_, hashtags := ReadMarkup(link)
				require.Equal(t, []string{entity.Hashtag.Shown}, hashtags, "%+q", link)
			}
		}
		_, hashtags := ReadMarkup(text)
		require.LessOrEqual(t, len(hashtags), maxHashtags)
	})
}
