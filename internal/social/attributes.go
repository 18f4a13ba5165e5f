package social

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
)

const maxAttributes = 4 << 10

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

func checkAttributes(spelling *string) error {
	if size := len(lo.FromPtr(spelling)); size > maxAttributes {
		return fault.BadInput("attributes", "attributes are at most %d bytes of compact JSON, and these are %d", maxAttributes, size)
	}
	return nil
}
