package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/refract/refract/internal/auth"
)

type tokenCommand struct {
	Subject string        `arg:"" help:"Whom the token speaks for."`
	Scope   []auth.Scope  `enum:"admin,bills:write,diagnostics" placeholder:"S" help:"A scope to grant: ${enum}. Repeatable."`
	TTL     time.Duration `default:"1h" help:"How long the token lasts."`
	Stack   localStack    `embed:""`
}

func (c tokenCommand) Validate() error {
	if c.TTL <= 0 {
		return errors.New("--ttl must be positive")
	}
	return nil
}

func (c tokenCommand) Run() error {
	settings, err := c.Stack.settings()
	if err != nil {
		return err
	}
	tokens, err := settings.Tokens()
	if err != nil {
		return err
	}
	token, err := tokens.Sign(auth.Caller{Subject: c.Subject, Scopes: c.Scope, ExpiresAt: time.Now().Add(c.TTL)})
	if err == nil {
		fmt.Println(token)
	}
	return err
}
