// Package text checks what people type. It imports nothing of ours outside internal.
package text

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/refract/refract/internal/fault"
)

const (
	// bytesPerCharacter bounds the size of text, since one character can carry any
	// number of combining marks. The longest emoji takes 35 bytes.
	bytesPerCharacter = 40
	maxURL            = 2048
)

// Check refuses text that cannot be stored, or is longer than limit characters.
// A character is what a reader sees as one: a family emoji counts once.
func Check(field, value string, limit int) error {
	switch {
	case len(value) > limit*bytesPerCharacter || len(value) > limit && uniseg.GraphemeClusterCount(value) > limit:
		return fault.BadInput(field, "%s is longer than %d characters", field, limit)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return fault.BadInput(field, "%s holds a NUL or bytes that are not UTF-8", field)
	}
	return nil
}

// CheckName is Check for a single line that may not be blank.
func CheckName(field, value string, limit int) error {
	switch {
	case strings.TrimSpace(value) == "":
		return fault.BadInput(field, "%s is empty", field)
	case strings.ContainsFunc(value, unicode.IsControl):
		return fault.BadInput(field, "%s holds a line break or another control character", field)
	}
	return Check(field, value, limit)
}

// CheckURL accepts only http and https, so that a client can link to the value safely.
func CheckURL(field, value string) error {
	if len(value) > maxURL {
		return fault.BadInput(field, "the URL in %s is longer than %d bytes", field, maxURL)
	}
	parsed, err := url.Parse(value)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return fault.BadInput(field, "%s needs an http or https URL", field)
	}
	return Check(field, value, maxURL)
}

// Start returns the first characters of a text, with an ellipsis if there are more.
func Start(value string, characters int) string {
	rest, state := value, -1
	for ; characters > 0 && rest != ""; characters-- {
		_, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
	}
	if rest == "" {
		return value
	}
	return value[:len(value)-len(rest)] + "…"
}

// Fold returns the form in which text is compared without regard to case or width.
func Fold(value string) string {
	return norm.NFC.String(cases.Fold().String(norm.NFKC.String(value)))
}
