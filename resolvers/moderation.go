package resolvers

import (
	"context"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
)

func (r mutation) SetPostTakenDown(ctx context.Context, id string, takenDown bool) (*graph.ModerationPayload, error) {
	return &graph.ModerationPayload{SubjectID: id}, r.write.Moderation.SetTakenDown(ctx, ident.Post.Parse(id), takenDown)
}

func (r mutation) SetUserSuspended(ctx context.Context, id string, suspended bool) (*graph.ModerationPayload, error) {
	return &graph.ModerationPayload{SubjectID: id}, r.write.Moderation.SetSuspended(ctx, ident.User.Parse(id), suspended)
}
