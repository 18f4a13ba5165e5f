package resolvers

import (
	"context"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/gate"
)

func (r user) Followers(ctx context.Context, u *gate.User, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.People.Followers(ctx, u, page.NewRequest(first, after))
}

func (r user) Following(ctx context.Context, u *gate.User, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.People.Following(ctx, u, page.NewRequest(first, after))
}

func (r query) FollowRequests(ctx context.Context, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.People.FollowRequests.Mine(ctx, page.NewRequest(first, after))
}

func (r query) BlockedUsers(ctx context.Context, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.People.Blocked.Mine(ctx, page.NewRequest(first, after))
}

func (r query) MutedUsers(ctx context.Context, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.People.Muted.Mine(ctx, page.NewRequest(first, after))
}

func (r mutation) RemoveFollower(ctx context.Context, userID string) (*graph.RelationPayload, error) {
	return r.relationPayload(ctx, userID, r.write.Relations.RemoveFollower(ctx, ident.User.Parse(userID)))
}

func (r mutation) SetFollowing(ctx context.Context, userID string, following bool) (*graph.RelationPayload, error) {
	return r.relationPayload(ctx, userID, r.write.Relations.SetFollowing(ctx, ident.User.Parse(userID), following))
}

func (r mutation) AnswerFollowRequest(ctx context.Context, userID string, accept bool) (*graph.RelationPayload, error) {
	return r.relationPayload(ctx, userID, r.write.Relations.AnswerFollowRequest(ctx, ident.User.Parse(userID), accept))
}

func (r mutation) SetBlocked(ctx context.Context, userID string, blocked bool) (*graph.RelationPayload, error) {
	return r.relationPayload(ctx, userID, r.write.Relations.SetBlocked(ctx, ident.User.Parse(userID), blocked))
}

func (r mutation) SetMuted(ctx context.Context, userID string, muted bool) (*graph.RelationPayload, error) {
	return r.relationPayload(ctx, userID, r.write.Relations.SetMuted(ctx, ident.User.Parse(userID), muted))
}

// relationPayload reads both sides back, unless the write failed.
func (r mutation) relationPayload(ctx context.Context, userID string, err error) (*graph.RelationPayload, error) {
	payload := &graph.RelationPayload{UserID: userID}
	if err == nil {
		payload.User, err = r.read.Gate.User(ctx, ident.User.Parse(userID))
	}
	if err == nil {
		payload.Me, err = r.read.Gate.Me(ctx)
	}
	return payload, err
}
