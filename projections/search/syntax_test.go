package search

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
)

func TestPastedOperatorsWork(t *testing.T) {
	for query, same := range map[string]string{
		"from:\u202a@Ben\u202c":   "from:ben",
		"\ufeffＦＲＯＭ：＠ｂｅｎ":         "from:ben",
		"tea -from: @ben":         "tea -from:ben",
		"tea \u200e-green －black": "tea -green -black",
		"\u2067＃Café\u2069":       "#cafe",
		`#צה"ל`:                   "#צה״ל",
	} {
		got, err := ParsePostQuery(query)
		require.NoError(t, err)
		want, err := ParsePostQuery(same)
		require.NoError(t, err)
		require.Equal(t, want, got, query)
	}
}

func FuzzAQueryFindsItsOwnText(f *testing.F) {
	for _, query := range []string{`"exact phrase" -not #Go from:@Ana has:media`, "数据库 热。力学", `“open`, `-"x"`, "Ｃａｆé™ 👨‍👩‍👧", `a:b OR (c* AND /d/)`, " "} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		parsed, err := ParsePostQuery(query)
		if err != nil {
			require.True(t, fault.Is(err, fault.CodeBadInput), err)
			return
		}
		// The engine splits at spaces, and must get the words that the highlights use.
		for _, phrase := range slices.Concat(parsed.wanted.phrases, parsed.unwanted.phrases) {
			require.Len(t, strings.Fields(joined(phrase.words)), len(phrase.words))
		}
		end := 0
		for _, found := range parsed.Highlights(query) {
			require.True(t, end <= found.Start && found.Start < found.End && found.End <= text.UTF16Length(query), found)
			end = found.End
		}

		if quoted, err := ParsePostQuery(`"` + query + `"`); err == nil && !strings.ContainsAny(query, `"“”＂`) {
			require.Empty(t, quoted.Handles(), "no operator works between quotes")
			require.True(t, quoted.unwanted.empty())
			require.Equal(t, spaced(query) != "", len(quoted.Highlights(query)) == 1)
		}
	})
}
