package text

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
)

var scripts = []*unicode.RangeTable{
	unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Armenian, unicode.Georgian, unicode.Hebrew, unicode.Arabic, unicode.Syriac,
	unicode.Thaana, unicode.Devanagari, unicode.Bengali, unicode.Tamil, unicode.Malayalam, unicode.Sinhala, unicode.Thai, unicode.Lao,
	unicode.Tibetan, unicode.Myanmar, unicode.Khmer, unicode.Mongolian, unicode.Ethiopic, unicode.Cherokee, unicode.Hangul,
	unicode.Hiragana, unicode.Katakana, unicode.Han, unicode.Adlam,
}

// forSamples checks the same short texts in every run. Each is drawn from one script, and from the other tables given.
func forSamples(others []*unicode.RangeTable, check func(sample string)) {
	random := rand.New(rand.NewPCG(29, 31))
	for range 20000 {
		script := scripts[random.IntN(len(scripts))]
		var sample []rune
		for range 1 + random.IntN(6) {
			if len(others) > 0 && random.IntN(3) == 0 {
				sample = append(sample, draw(random, others[random.IntN(len(others))]))
			} else {
				sample = append(sample, draw(random, script))
			}
		}
		check(string(sample))
	}
}

func draw(random *rand.Rand, table *unicode.RangeTable) rune {
	i := random.IntN(len(table.R16) + len(table.R32))
	var span unicode.Range32
	if i < len(table.R16) {
		span = unicode.Range32{Lo: uint32(table.R16[i].Lo), Hi: uint32(table.R16[i].Hi), Stride: uint32(table.R16[i].Stride)}
	} else {
		span = table.R32[i-len(table.R16)]
	}
	return rune(span.Lo + span.Stride*random.Uint32N((span.Hi-span.Lo)/span.Stride+1))
}

var anything = []*unicode.RangeTable{unicode.Inherited, unicode.Cf, unicode.P, unicode.S, unicode.N, unicode.White_Space, unicode.ASCII_Hex_Digit}

func TestFoldIgnoresHowATextIsEncoded(t *testing.T) {
	forSamples(anything, func(sample string) {
		folded := Fold(sample)
		for _, same := range []string{folded, norm.NFC.String(sample), norm.NFKD.String(sample), "\u202b" + sample + "\u202c"} {
			require.Equal(t, folded, Fold(same), "%+q and %+q", sample, same)
		}
		require.Contains(t, Fold("Ünï "+sample+" end"), " "+folded+" ", "%+q", sample)
	})
}

func TestWordsAreFoundInAnyContext(t *testing.T) {
	forSamples(anything, func(sample string) {
		words, end := Words(sample), 0
		require.Len(t, strings.Fields(spaced(sample)), len(words), "%+q", sample)
		units := utf16.Encode([]rune(sample))
		for _, word := range words {
			if word != gap {
				require.True(t, end <= word.Start && word.Start < word.End && word.End <= len(units), "%+q", sample)
				end = word.End
				require.Contains(t, spaced(string(utf16.Decode(units[word.Start:end]))), word.Folded, "%+q", sample)
			}
		}
		require.Contains(t, spaced("before\n"+sample+"\nafter"), spaced(sample), "%+q", sample)
		require.Equal(t, spaced(sample), spaced(norm.NFC.String(sample)), "%+q", sample)
	})
}

func TestATagAsShownIsTheSameTag(t *testing.T) {
	forSamples(anything, func(sample string) {
		if tag, length := ReadTag(sample); length > 0 {
			again, length := ReadTag(tag.Shown)
			require.Equal(t, tag, again, "%+q", sample)
			require.Len(t, tag.Shown, length, "%+q", sample)
		}
	})
}

func TestAWordOfAnyScriptIsOneWholeTag(t *testing.T) {
	forSamples(nil, func(sample string) {
		word := "x" + without(sample, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) || isInvisible(r) })
		for _, tag := range []string{word, word + "\u200c" + word, word + "〜" + word} {
			_, length := ReadTag(tag + "〜, and so on")
			require.Len(t, tag, length, "%+q", tag)
		}
	})
}

func TestALinkMayContainAnyScript(t *testing.T) {
	forSamples(nil, func(sample string) {
		word := "x" + without(sample, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) })
		for _, link := range []string{"https://example.org/" + word, word + ".example.org"} {
			source := link + "/@ben @ana"
			links := LinksIn(source)
			require.True(t, links.Cover(strings.Index(source, "@ben")), "%+q", source)
			require.False(t, links.Cover(strings.Index(source, "@ana")), "%+q", source)
		}
	})
}

func TestAShownNamePassesTheCheck(t *testing.T) {
	forSamples([]*unicode.RangeTable{unicode.Bidi_Control, unicode.Cf}, func(sample string) {
		if !IsBlank(sample) {
			require.NoError(t, CheckName("name", ShownName(sample), 50), "%+q", sample)
		}
	})
}
