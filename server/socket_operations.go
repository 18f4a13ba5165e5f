package server

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/samber/lo"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
)

// socketExecutor limits the operations that one socket runs at once.
type socketExecutor struct {
	graphql.GraphExecutor
	lifetime context.Context
	most     int
	mu       sync.Mutex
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
	if err := e.lifetime.Err(); err != nil && errs == nil && operation.Operation.Operation == ast.Mutation {
		errs = gqlerror.List{present(ctx, fault.Unavailable("this server", err))}
	}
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

// awaitMutations is for a server that is stopping, and so starts no more.
func (e *socketExecutor) awaitMutations(patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for e.isMutating() {
		if !loop.Pause(ctx, 20*time.Millisecond) {
			return
		}
	}
}

func (e *socketExecutor) isMutating() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return lo.SomeBy(lo.Entries(e.running), func(running lo.Entry[*graphql.OperationContext, func() error]) bool {
		return running.Key.Operation.Operation == ast.Mutation && running.Value() == nil
	})
}
