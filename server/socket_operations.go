package server

import (
	"context"
	"maps"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/internal/fault"
)

// socketExecutor limits the operations that one socket runs at once.
type socketExecutor struct {
	graphql.GraphExecutor
	most int
	mu   sync.Mutex
	// running holds the ctx.Err of each operation, which tells whether it has ended.
	running map[*graphql.OperationContext]func() error
}

func (e *socketExecutor) CreateOperationContext(ctx context.Context, params *graphql.RawParams) (*graphql.OperationContext, gqlerror.List) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.running, func(_ *graphql.OperationContext, ended func() error) bool { return ended() != nil })
	if len(e.running) >= e.most {
		return &graphql.OperationContext{}, gqlerror.List{refusal(fault.LimitExceeded("this socket is at the limit of %d operations", e.most))}
	}
	operation, errs := createOperation(ctx, e.GraphExecutor, params)
	if errs == nil {
		e.running[operation] = ctx.Err
	}
	return operation, errs
}

// DispatchOperation is the first to see the operation's own context, which ends with it.
func (e *socketExecutor) DispatchOperation(ctx context.Context, operation *graphql.OperationContext) (graphql.ResponseHandler, context.Context) {
	e.mu.Lock()
	e.running[operation] = ctx.Err
	e.mu.Unlock()
	return e.GraphExecutor.DispatchOperation(ctx, operation)
}
