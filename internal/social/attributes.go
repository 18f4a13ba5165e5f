package social

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
)

const maxAttributes, maxAttributesDepth = 4 << 10, 16

// SpellAttributes turns a decoded JSON object into its one spelling: compact, with its keys in order.
func SpellAttributes(value any) (string, error) {
	if _, isObject := value.(map[string]any); !isObject {
		return "", errors.New(`attributes are a JSON object, such as {"rating": 5}`)
	}
	var spelling bytes.Buffer
	encoder := json.NewEncoder(&spelling)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(spelling.String(), "\n"), err
}

// checkAttributes also refuses what some JSON parsers fail on, since a reader would then lose the whole page.
func checkAttributes(spelling *string) error {
	if size := len(lo.FromPtr(spelling)); size > maxAttributes {
		return fault.BadInput("attributes", "attributes are at most %d bytes of compact JSON, and these are %d", maxAttributes, size)
	}
	if spelling == nil {
		return nil
	}
	for tokens, depth := json.NewDecoder(strings.NewReader(*spelling)), 0; ; {
		switch token, err := tokens.Token(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fault.BadInput("attributes", "a number in attributes is too large for a 64-bit float")
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		case token == json.Delim('{') || token == json.Delim('['):
			if depth++; depth > maxAttributesDepth {
				return fault.BadInput("attributes", "attributes are nested at most %d deep", maxAttributesDepth)
			}
		}
	}
}
