package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/internal/text"
)

const (
	// longestMessage truncates messages, which may quote the request.
	longestMessage = 500
	retryAfterKey  = "retryAfterMs"
	// codeUnknownHash asks a client for the text of a persisted query.
	codeUnknownHash fault.Code = "PERSISTED_QUERY_NOT_FOUND"
)

// present is the one place where an error becomes what a client sees.
func present(ctx context.Context, err error) *gqlerror.Error {
	shown := &gqlerror.Error{Path: graphql.GetPath(ctx)}
	if located, ok := errors.AsType[*gqlerror.Error](err); ok {
		if located.Extensions["traceId"] != nil {
			return located
		}
		shown.Locations = located.Locations
	}
	known := classify(ctx, err)
	countError(ctx, shown.Path, known.Code)
	logError(ctx, known)
	shown.Message = text.Start(known.Message, longestMessage)
	shown.Extensions = map[string]any{
		"code": known.Code, "traceId": telemetry.OriginOf(ctx).TraceID, "retryable": known.Code == fault.CodeUnavailable || known.Code == fault.CodeRateLimited,
	}
	if known.RetryAfter > 0 {
		shown.Extensions[retryAfterKey] = known.RetryAfter.Milliseconds() + 1
	}
	if known.Field != "" {
		shown.Extensions["field"] = known.Field
	}
	return shown
}

// logError names the field as the schema does, since the error's path is made of the client's aliases.
func logError(ctx context.Context, err *fault.Error) {
	var field string
	if at := graphql.GetFieldContext(ctx); at != nil && at.Field.Field != nil {
		field = at.Object + "." + at.Field.Name
	}
	switch {
	case err.Code == fault.CodeInternal:
		slog.ErrorContext(ctx, "internal error", "field", field, "error", err)
	case err.Code == fault.CodeUnavailable && err.RetryAfter == 0 && !errors.Is(ctx.Err(), context.Canceled): // not an overload, nor a client that has hung up
		slog.WarnContext(ctx, "a request found a store unavailable", "field", field, "error", err)
	}
}

func classify(ctx context.Context, err error) *fault.Error {
	if fault.Is(err, fault.CodeUnavailable) || errors.Is(err, context.DeadlineExceeded) {
		if timeLimit, ok := errors.AsType[*fault.Error](context.Cause(ctx)); ok { // the store was not at fault
			return timeLimit
		}
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil { // the client has hung up, or the server is stopping
		return &fault.Error{Code: fault.CodeUnavailable, Message: "the operation was canceled"}
	}
	if gqlErr, ok := errors.AsType[*gqlerror.Error](err); ok {
		code, _ := gqlErr.Extensions["code"].(string)
		fieldPath := graphql.GetPath(ctx)
		switch {
		case code != "": // from parsing or validation
			return &fault.Error{Code: fault.Code(code), Message: describe(gqlErr), Field: lastName(gqlErr.Path)}
		case len(gqlErr.Path) > len(fieldPath): // a path that goes on into the arguments
			return &fault.Error{Code: fault.CodeBadInput, Message: gqlErr.Message, Field: lastName(gqlErr.Path)}
		case len(fieldPath) == 0: // a request that is not GraphQL at all
			return &fault.Error{Code: fault.CodeBadInput, Message: gqlErr.Message}
		}
	}
	return fault.Internal(err)
}

// describe adds the variable at fault, which validation leaves out of its message.
func describe(err *gqlerror.Error) string {
	if len(err.Path) == 0 {
		return err.Message
	}
	return err.Path.String() + ": " + err.Message
}

func lastName(path ast.Path) string {
	for _, element := range slices.Backward(path) {
		if name, ok := element.(ast.PathName); ok {
			return string(name)
		}
	}
	return ""
}

// recovered presents a panic at once, since gqlgen's socket sends some on as they are.
func recovered(ctx context.Context, value any) error { return present(ctx, fault.Panicked(value)) }
