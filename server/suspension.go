package server

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/samber/lo"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/internal/auth"
)

// withholdScopes takes admin and bills:write from a suspended person. It asks for each operation, since a socket may be older than the suspension.
func (s *server) withholdScopes(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	caller := auth.From(ctx)
	if !caller.Has(auth.Admin) && !caller.Has(auth.BillsWrite) {
		return next(ctx)
	}
	// A subscription never gets them: it needs neither, and would keep them through a later suspension.
	if !is(ctx, ast.Subscription) {
		var err error
		if caller.Suspended, err = s.IsSuspended(ctx, caller.Subject); err != nil {
			return graphql.OneShot(&graphql.Response{Errors: gqlerror.List{present(ctx, err)}})
		}
		if !caller.Suspended {
			return next(ctx)
		}
	}
	caller.Scopes = lo.Filter(caller.Scopes, func(scope auth.Scope, _ int) bool { return scope != auth.Admin && scope != auth.BillsWrite })
	return next(auth.With(ctx, caller))
}
