package server

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/samber/lo"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/internal/auth"
)

// withholdScopes takes admin and bills:write from a suspended person. It asks in each operation's turn, since a socket may be older than the suspension.
func (s *server) withholdScopes(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	caller := auth.From(ctx)
	if !caller.Has(auth.Admin) && !caller.Has(auth.BillsWrite) || !isAdmitted(ctx) {
		return next(ctx)
	}
	var err error
	if caller.Suspended, err = s.IsSuspended(ctx, caller.Subject); err != nil {
		return &graphql.Response{Errors: gqlerror.List{present(ctx, err)}}
	}
	if caller.Suspended {
		ctx = withoutScopes(ctx, caller)
	}
	return next(ctx)
}

// withholdFromSubscriptions is there since a subscription needs neither scope, and would keep them through a later suspension.
func withholdFromSubscriptions(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	if is(ctx, ast.Subscription) {
		ctx = withoutScopes(ctx, auth.From(ctx))
	}
	return next(ctx)
}

func withoutScopes(ctx context.Context, caller auth.Caller) context.Context {
	caller.Scopes = lo.Without(caller.Scopes, auth.Admin, auth.BillsWrite)
	return auth.With(ctx, caller)
}
