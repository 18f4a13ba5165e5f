package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/refract/refract/internal/auth"
)

type tokenCommand struct {
	Subject subject       `arg:"" help:"The subject that the token identifies."`
	Scope   []auth.Scope  `enum:"admin, bills:write, diagnostics" placeholder:"S" help:"A scope to grant: ${enum}. Repeatable."`
	TTL     time.Duration `default:"1h" help:"How long the token lasts."`
	Stack   localStack    `embed:""`
}

type subject string

// Validate refuses what an unset shell variable would pass, since the API would refuse the token.
func (s subject) Validate() error {
	if s == "" {
		return errors.New("it must not be empty")
	}
	return nil
}

func (c tokenCommand) Validate() error {
	if c.TTL <= 0 {
		return errors.New("--ttl must be positive")
	}
	return nil
}

func (c tokenCommand) Run() error {
	settings, err := c.Stack.settings("TOKEN_SECRET")
	if err != nil {
		return err
	}
	tokens, err := settings.Tokens()
	if err != nil {
		return err
	}
	token, err := tokens.Sign(auth.Caller{Subject: string(c.Subject), Scopes: c.Scope, ExpiresAt: time.Now().Add(c.TTL)})
	if err == nil {
		fmt.Println(token)
	}
	return err
}
