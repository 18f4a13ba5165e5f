package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/jobs/webhooks"
)

type webhooksCommand struct {
	Endpoint string     `placeholder:"NAME" help:"Only this endpoint's deliveries."`
	Status   *string    `enum:"pending,delivered,failed" placeholder:"S" help:"Only those that are pending, delivered or failed."`
	Stack    localStack `embed:""`

	Log    webhookLogCommand    `cmd:"" help:"List deliveries, the latest first."`
	Replay webhookReplayCommand `cmd:"" help:"Send deliveries again, with the same ids and bodies."`
}

func (c *webhooksCommand) with(work func(webhooks.Webhooks, webhooks.Choice) error) error {
	return c.Stack.with(func(stores *app.Stores) error {
		return work(stores.Webhooks(), webhooks.Choice{Endpoint: c.Endpoint, Status: strings.ToUpper(lo.FromPtr(c.Status))})
	})
}

type webhookLogCommand struct {
	Before int64  `placeholder:"ID" help:"Begin before this one."`
	Limit  uint16 `default:"100" help:"The most to list."`
	Report report `embed:""`
}

func (c webhookLogCommand) Run(ctx context.Context, parent *webhooksCommand) error {
	return parent.with(func(hooks webhooks.Webhooks, choice webhooks.Choice) error {
		listed, err := hooks.Log(ctx, choice, c.Before, int(c.Limit))
		if err != nil {
			return err
		}
		return c.Report.print(listed, func(w io.Writer) {
			fmt.Fprintln(w, "ID\tCREATED\tENDPOINT\tEVENT\tSTATUS\tATTEMPTS\tLAST ANSWER")
			for _, d := range listed {
				fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%d\t%s\n", d.ID, d.CreatedAt.Format(time.RFC3339), d.Endpoint, d.EventName, d.Status, d.Attempts, d.Answer)
			}
		})
	})
}

type webhookReplayCommand struct {
	IDs   []int64       `arg:"" optional:"" name:"id" help:"Which ones."`
	Since time.Duration `placeholder:"D" help:"All that were made within this time, such as 24h."`
}

func (c webhookReplayCommand) Validate() error {
	if (len(c.IDs) > 0) == (c.Since > 0) {
		return errors.New("give either ids or --since")
	}
	return nil
}

func (c webhookReplayCommand) Run(ctx context.Context, parent *webhooksCommand) error {
	return parent.with(func(hooks webhooks.Webhooks, choice webhooks.Choice) error {
		count, err := hooks.Replay(ctx, choice, lo.Ternary(c.Since > 0, time.Now().Add(-c.Since), time.Time{}), c.IDs)
		if err == nil && count < len(lo.Uniq(c.IDs)) {
			err = fmt.Errorf("only %d of those deliveries were found, and are due again", count)
		}
		return say(plural(count, "delivery is", "deliveries are")+" due again.", err)
	})
}
