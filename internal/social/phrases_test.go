package social

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPhraseIsFoundAsWholeFoldedWords(t *testing.T) {
	wording := Content{Text: "Green TEA at the Café, 数据库设计 #Matcha", ContentWarning: new("food"), Media: []Media{{AltText: new("a cup")}}}.Wording()
	for phrase, holds := range map[string]bool{
		"green tea": true, "cafe": true, "数据库": true, "#matcha": true, "matcha": true, "food": true, "cup": true,
		"tea green": false, "caf": false, "数库": false, "#tea": false, "food green": false,
	} {
		folded, err := FoldPhrase(phrase)
		require.NoError(t, err)
		assert.Equal(t, holds, wording.Holds(folded), phrase)
	}
}

func TestAPhraseNeedsAWordAndHasALimit(t *testing.T) {
	for _, phrase := range []string{"", " \u200b", "?!", strings.Repeat("a", maxPhrase+1)} {
		_, err := FoldPhrase(phrase)
		assert.Error(t, err, "%q", phrase)
	}
}
