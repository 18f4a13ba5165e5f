// Package fault holds the errors that a client may be told about: a code, a
// message that is safe to show, and the argument at fault. Any other error is
// internal.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Code is one of the schema's ErrorCode values.
type Code string

const (
	CodeUnauthenticated Code = "UNAUTHENTICATED"
	CodeProfileRequired Code = "PROFILE_REQUIRED"
	CodeForbidden       Code = "FORBIDDEN"
	CodeNotFound        Code = "NOT_FOUND"
	CodeBadInput        Code = "BAD_USER_INPUT"
	CodeBadCursor       Code = "BAD_CURSOR"
	CodeConflict        Code = "CONFLICT"
	CodeRateLimited     Code = "RATE_LIMITED"
	CodeLimitExceeded   Code = "LIMIT_EXCEEDED"
	CodeUnavailable     Code = "UNAVAILABLE"
	CodeInternal        Code = "INTERNAL"
)

// Error is a failure with a code. Message is for the client; the cause is for the log.
type Error struct {
	Code    Code
	Message string
	Field   string
	// RetryAfter is how long a client must wait, after a rate limit or an overload.
	RetryAfter time.Duration
	outage     Outage
	cause      error
}

func (e *Error) Error() string {
	text := e.Message
	if e.outage != "" {
		text += " (" + string(e.outage) + ")"
	}
	if e.cause != nil {
		text += ": " + e.cause.Error()
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

var (
	ErrSignInRequired  = Unauthenticated("this needs a token")
	ErrProfileRequired = &Error{Code: CodeProfileRequired, Message: "this needs a profile: call createProfile first"}
)

func Unauthenticated(message string) error {
	return &Error{Code: CodeUnauthenticated, Message: message}
}

func Forbidden(format string, args ...any) error {
	return &Error{Code: CodeForbidden, Message: fmt.Sprintf(format, args...)}
}

// NotFound is also the error for what is hidden from the viewer, so that the two look the same.
func NotFound(field, thing string) error {
	return &Error{Code: CodeNotFound, Field: field, Message: "there is no such " + thing}
}

func BadInput(field, format string, args ...any) error {
	return &Error{Code: CodeBadInput, Field: field, Message: fmt.Sprintf(format, args...)}
}

func BadCursor(field string) error {
	return &Error{Code: CodeBadCursor, Field: field, Message: "the cursor is damaged, or belongs to another list or viewer"}
}

func Conflict(field, format string, args ...any) error {
	return &Error{Code: CodeConflict, Field: field, Message: fmt.Sprintf(format, args...)}
}

func RateLimited(wait time.Duration, format string, args ...any) error {
	return &Error{Code: CodeRateLimited, RetryAfter: wait, Message: fmt.Sprintf(format, args...)}
}

// Busy refuses an operation before any of it has run.
func Busy(wait time.Duration) error {
	return &Error{Code: CodeUnavailable, RetryAfter: wait, Message: "the server is overloaded, and nothing was done: try again later"}
}

func LimitExceeded(format string, args ...any) error {
	return &Error{Code: CodeLimitExceeded, Message: fmt.Sprintf(format, args...)}
}

// Internal hides its cause from the client.
func Internal(cause error) *Error {
	return &Error{Code: CodeInternal, Message: "internal error", cause: cause}
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
