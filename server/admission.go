package server

import (
	"context"
	"errors"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/vektah/gqlparser/v2/validator"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/server/measure"
	"github.com/refract/refract/server/shed"
)

// admission decides whether an operation runs, on whichever transport it came.
type admission struct {
	*server
	schema *ast.Schema
	// validated holds the queries that have passed the limits of shape, and validation.
	validated graphql.Cache[*ast.QueryDocument]
}

func (admission) ExtensionName() string                   { return "Admission" }
func (admission) Validate(graphql.ExecutableSchema) error { return nil }

// MutateOperationParameters parses and validates in gqlgen's place, since gqlgen has no hook between the two,
// where the shape must be checked.
func (a admission) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	document, known := a.validated.Get(ctx, params.Query)
	if !known {
		var err error
		if document, err = a.learn(ctx, params.Query); err != nil {
			return refusal(err)
		}
	}
	graphql.GetOperationContext(ctx).Doc = document
	return nil
}

// learn charges for a new query first, since it may prove invalid.
func (a admission) learn(ctx context.Context, query string) (*ast.QueryDocument, error) {
	request := shed.Request{Client: client(ctx), Patience: a.RequestTimeout / 4}
	if err := a.Lanes.parsing.Check(request); err != nil {
		return nil, err
	}
	leave, err := a.Lanes.parsing.Enter(ctx, request)
	if err != nil {
		return nil, err
	}
	defer leave(true)
	if document, known := a.validated.Get(ctx, query); known { // by now
		return document, nil
	}
	if err := a.charge(ctx, 1+min(len(query), a.MaxTokens)); err != nil {
		return nil, err
	}
	document, err := a.parse(query)
	if err == nil {
		a.validated.Add(ctx, query, document)
	}
	return document, err
}

// Get and Add make admission gqlgen's query cache, which is the only way to hand gqlgen a parsed query.
func (admission) Get(ctx context.Context, _ string) (*ast.QueryDocument, bool) {
	return graphql.GetOperationContext(ctx).Doc, true
}
func (admission) Add(context.Context, string, *ast.QueryDocument) {}

func (a admission) parse(query string) (*ast.QueryDocument, error) {
	document, err := measure.Shape{Tokens: a.MaxTokens, Depth: a.MaxDepth, Aliases: a.MaxAliases, Introspection: a.Introspection}.Parse(query)
	if syntax, ok := errors.AsType[*gqlerror.Error](err); ok {
		return nil, withCode(errcode.ParseFailed, syntax)
	}
	if err != nil {
		return nil, err
	}
	if len(document.Operations) == 0 {
		return nil, withCode(errcode.ValidationFailed, gqlerror.Errorf("no operation provided"))
	}
	if err := a.AllowList.check(document); err != nil { // first, so that no other query learns anything of the schema
		return nil, err
	}
	if errs := validator.ValidateWithRules(a.schema, document, validationRules()); len(errs) > 0 {
		return nil, withCode(errcode.ValidationFailed, errs...)
	}
	return document, nil
}

func withCode(code string, errs ...*gqlerror.Error) gqlerror.List {
	for _, err := range errs {
		errcode.Set(err, code)
	}
	return errs
}

// createOperation unpacks the errors of parsing and validation, which gqlgen's hook can return only wrapped in one.
func createOperation(ctx context.Context, executor graphql.GraphExecutor, params *graphql.RawParams) (*graphql.OperationContext, gqlerror.List) {
	operation, errs := executor.CreateOperationContext(ctx, params)
	if len(errs) == 1 {
		errors.As(errs[0].Err, &errs)
	}
	return operation, errs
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
	ticket := a.ticketFor(ctx, operation)
	if err := ticket.lane.Check(ticket.Request); err != nil {
		return refusal(err)
	}
	// A charge can be a call to Redis, which a flood must not make all at once. A socket sends one operation at a time.
	if !onSocket(ctx) && operation.Operation.Operation != ast.Subscription {
		ticket.unpaid = cost
	} else if err := a.charge(ctx, cost); err != nil {
		return refusal(err)
	}
	operation.Stats.SetExtension(ticketStat, &ticket)
	operation.Stats.SetExtension(costStat, cost)
	return nil
}

const costStat = "cost"

func isAdmitted(ctx context.Context) bool {
	return graphql.HasOperationContext(ctx) && graphql.GetOperationContext(ctx).Stats.GetExtension(ticketStat) != nil
}

// admittedCost is zero for an operation that was refused.
func admittedCost(ctx context.Context) int {
	cost, _ := graphql.GetOperationContext(ctx).Stats.GetExtension(costStat).(int)
	return cost
}

// refusal wraps an error with a validation code, since gqlgen's WebSocket transport sends no other kind to the presenter.
func refusal(err error) *gqlerror.Error {
	if err == nil {
		return nil
	}
	return &gqlerror.Error{Err: err, Extensions: map[string]any{"code": errcode.ValidationFailed}}
}
