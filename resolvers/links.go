package resolvers

import (
	"context"
)

// These paths start the links that the API gives out. A token follows.
const (
	ExportsPath        = "/exports/"
	AccountExportsPath = ExportsPath + "account/"
	UploadsPath        = "/uploads/"
)

type baseKey struct{}

// WithBaseURL sets where this caller's links lead.
func WithBaseURL(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, baseKey{}, address)
}

func link(ctx context.Context, path, token string) string {
	return ctx.Value(baseKey{}).(string) + path + token
}
