// Package auth signs and checks tokens, and carries the caller through a context.
package auth

import (
	"context"
	"slices"
	"time"

	"github.com/refract/refract/internal/fault"
)

// Scope is a permission that a token may grant beyond its subject's own.
type Scope string

const (
	Admin       Scope = "admin"
	BillsWrite  Scope = "bills:write"
	Diagnostics Scope = "diagnostics"
)

// Caller is the identity in a token. The zero Caller is anonymous.
type Caller struct {
	Subject   string
	Scopes    []Scope
	ExpiresAt time.Time
	// Suspended says that the account is suspended, so admin and bills:write are withheld.
	Suspended bool
}

func (c Caller) SignedIn() bool { return c.Subject != "" }

func (c Caller) Has(scope Scope) bool { return slices.Contains(c.Scopes, scope) }

// Require fails unless the caller holds the scope.
func (c Caller) Require(scope Scope) error {
	switch {
	case !c.SignedIn():
		return fault.ErrSignInRequired
	case c.Suspended:
		return fault.Forbidden("this account is suspended")
	case !c.Has(scope):
		return fault.Forbidden("this needs the %s scope", scope)
	}
	return nil
}

type callerKey struct{}

func With(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func From(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
