package text

import (
	"strings"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/assert"
)

func spaced(value string) string {
	return strings.Join(xslices.Map(Words(value), func(w Word) string { return w.Folded }), " ")
}

func TestWords(t *testing.T) {
	for value, want := range map[string]string{
		"Ana's café, snake_case\r\n3.14":      "ana s cafe snake case 3 14",
		"C# and C++, F♯ or ｆ＃; C/C++17 in C.": "c# and c++ f# or f# c c++ 17 in c",
		"用C#写": "用 c# 写",
		"a+b, a++b, page/a#top, 1# and notepad++": "a b a b page a top 1 and notepad",
		"https://example.org/café/東京#top":         "https example org cafe 東 京 top",
		"热。力学":                                    "热 | 力 学",
		"กิน\u200bข้าว 力\u200e学":                  "กิ น ข้ า ว | 力 学",
		"soft\u00adware one\u200btwo\u3164three":  "software one two three",
		"کتاب\u200cخانه كتـــب":                   "كتابخانه كتب",
		"हिन्दी भाषा":                             "हिन्दी भाषा",
		"go™ 👨‍👩‍👧🇯🇵\U0001fae9":                   "go tm 👨👩👧 🇯🇵 \U0001fae9",
		"\u200e\u2800\u3164 \u0301":               "",
	} {
		assert.Equal(t, want, spaced(value), "%+q", value)
	}
}

func TestWordsArePlacedInUTF16(t *testing.T) {
	assert.Equal(t, []Word{{"😀", 0, 2}, {"c++", 3, 6}, {"cafe", 8, 13}, {"𠮷", 13, 15}}, Words("😀 C++ \u202acafe\u0301𠮷"))
}
