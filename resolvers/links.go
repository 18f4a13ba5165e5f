package resolvers

import (
	"context"

	"github.com/refract/refract/readers/gate"
)

// These paths start the links that the API gives out. A token follows.
const (
	ExportsPath        = "/exports/"
	AccountExportsPath = ExportsPath + "account/"
	UploadsPath        = "/uploads/"
)

func link(ctx context.Context, path, token string) string {
	return gate.BaseURL(ctx) + path + token
}
