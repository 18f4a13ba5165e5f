package server

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/server/measure"
)

// admission decides whether an operation runs, on whichever transport it came.
type admission struct {
	*server
	schema *ast.Schema
	// validated holds only queries whose shape has passed.
	validated graphql.Cache[*ast.QueryDocument]
}

func (admission) ExtensionName() string                   { return "Admission" }
func (admission) Validate(graphql.ExecutableSchema) error { return nil }

// MutateOperationParameters runs before the query is parsed. A new query is paid for first, since it may prove invalid.
func (a admission) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	if _, known := a.validated.Get(ctx, params.Query); known {
		return nil
	}
	if err := a.charge(ctx, 1+min(len(params.Query), a.MaxTokens)); err != nil {
		return refusal(err)
	}
	return refusal(measure.Shape{Tokens: a.MaxTokens, Depth: a.MaxDepth, Aliases: a.MaxAliases, Introspection: a.Introspection}.Check(params.Query))
}

// MutateOperationContext runs after validation.
func (a admission) MutateOperationContext(ctx context.Context, operation *graphql.OperationContext) *gqlerror.Error {
	if err := checkVariables(a.schema, operation); err != nil {
		errcode.Set(err, errcode.ValidationFailed)
		return err
	}
	cost := measure.Cost(operation.Operation, operation.Variables)
	if cost > a.MaxCost {
		return refusal(fault.LimitExceeded("the query costs %d points, past the cost limit of %d: ask for smaller pages or fewer fields", cost, a.MaxCost))
	}
	if err := a.charge(ctx, cost); err != nil {
		return refusal(err)
	}
	operation.Stats.SetExtension(costStat, cost)
	return nil
}

const costStat = "cost"

// admittedCost is zero for an operation that was refused.
func admittedCost(ctx context.Context) int {
	cost, _ := graphql.GetOperationContext(ctx).Stats.GetExtension(costStat).(int)
	return cost
}

// refusal carries an error through gqlgen, whose socket sends one to the presenter only if it passes for a validation's.
func refusal(err error) *gqlerror.Error {
	if err == nil {
		return nil
	}
	return &gqlerror.Error{Err: err, Extensions: map[string]any{"code": errcode.ValidationFailed}}
}
