package main

import (
	"context"
	"fmt"
	"time"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/demo"
	"github.com/refract/refract/devstack"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/server/playground"
)

const (
	demoTokenTTL = 30 * 24 * time.Hour
	remindEvery  = 15 * time.Second
)

// awaitReadModels returns when every screen can answer, or a part of the stack has crashed.
// It has no deadline, since a backfill takes as long as the data is large.
func awaitReadModels(ctx context.Context, settings app.Settings, crashes <-chan devstack.Crash, workersLog string) error {
	fmt.Println("Backfilling the projections…")
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	filled := make(chan error, 1)
	go func() { filled <- app.AwaitProjections(ctx, settings) }()
	for {
		select {
		case err := <-filled:
			return err
		case crash, watching := <-crashes:
			if !watching {
				return context.Canceled
			}
			return crashed(crash)
		case <-time.After(remindEvery):
			fmt.Printf("  still waiting for the workers: see %s\n", workersLog)
		}
	}
}

func crashed(crash devstack.Crash) error {
	return fmt.Errorf("the %s process has exited: see %s", crash.Name, crash.Log)
}

// accounts are those that the playground's picker offers.
func (c upCommand) accounts() []playground.Account {
	if c.NoDemo {
		return nil
	}
	return []playground.Account{
		{Subject: demo.Person, Description: "a demo person"},
		{Subject: demo.MerchantOwner, Description: "a demo merchant owner"},
		{Subject: demo.Moderator, Description: "a demo community's moderator"},
		{Subject: "admin", Description: "an admin", Scopes: []auth.Scope{auth.Admin}},
	}
}

// welcome says how to get in.
func (c upCommand) welcome(settings app.Settings, stack localStack, dir string) error {
	fmt.Printf("\nRefract is ready. Ctrl-C stops it. Data and logs are in %s.\n\nPlayground: http://%s/\n\n", dir, browsable(settings.Listen))
	if c.NoDemo {
		fmt.Printf("Get a token with: %s\n", stack.commandLine("token SUBJECT"))
		return nil
	}
	tokens, err := settings.Tokens()
	if err != nil {
		return err
	}
	for _, who := range c.accounts() {
		token, err := tokens.Sign(auth.Caller{Subject: who.Subject, Scopes: who.Scopes, ExpiresAt: time.Now().Add(demoTokenTTL)})
		if err != nil {
			return err
		}
		fmt.Printf("Headers for %s, %s:\n{\"Authorization\": \"Bearer %s\"}\n\n", who.Subject, who.Description, token)
	}
	return nil
}
