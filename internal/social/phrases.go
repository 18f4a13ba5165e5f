package social

import (
	"strings"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
)

const (
	maxPhrase = 100
	// maxFoldedBytes keeps a phrase within what an index of PostgreSQL takes, since folding can lengthen a text.
	maxFoldedBytes = 1000
)

// FoldPhrase returns the form in which a muted word or a screened term is looked for: its words as search splits them, or one hashtag.
func FoldPhrase(typed string) (string, error) {
	if err := text.Check("phrase", typed, maxPhrase); err != nil {
		return "", err
	}
	typed = text.Trim(typed)
	folded := spaced(typed)
	for entity := range Markup(typed) {
		if entity.Handle == "" && entity.Range == (Range{0, text.UTF16Length(typed)}) {
			folded = "#" + entity.Hashtag.Folded
		}
	}
	switch {
	case folded == "":
		return "", fault.BadInput("phrase", "the phrase needs a word, an emoji or a hashtag")
	case len(folded) > maxFoldedBytes:
		return "", fault.BadInput("phrase", "the phrase is too long")
	}
	return folded, nil
}

func spaced(source string) string {
	return strings.Join(xslices.Map(text.Words(source), func(word text.Word) string { return word.Folded }), " ")
}

// Wording is a post's words and hashtags, in the form that phrases are looked for in.
type Wording string

func (c Content) Wording() Wording {
	var parts []string
	for _, source := range c.Texts() {
		parts = append(parts, spaced(source))
		for entity := range Markup(source) {
			if entity.Handle == "" {
				parts = append(parts, "#"+entity.Hashtag.Folded)
			}
		}
	}
	return Wording(" " + strings.Join(parts, " \n ") + " ") // no phrase runs from one part into the next
}

func (w Wording) IsEmpty() bool { return strings.TrimSpace(string(w)) == "" }

// Holds takes what FoldPhrase returns.
func (w Wording) Holds(folded string) bool { return strings.Contains(string(w), " "+folded+" ") }

// TermAction is what a screened term does to a post that holds it.
type TermAction string

const (
	Refuse TermAction = "REFUSE"
	Review TermAction = "REVIEW"
)
