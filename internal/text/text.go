// Package text checks, splits and folds what people type, in any script.
package text

import (
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"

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

// UTF16Length measures text as JavaScript does.
func UTF16Length(value string) (units int) {
	for _, r := range value {
		units += utf16.RuneLen(r)
	}
	return units
}

// UnlessBlank is nil for an optional text that shows nothing.
func UnlessBlank(value *string) *string {
	if value == nil || IsBlank(*value) {
		return nil
	}
	return value
}
