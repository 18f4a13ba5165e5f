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
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/relay"
)

type deadLettersCommand struct {
	Stack localStack `embed:""`

	List   listLettersCommand   `cmd:"" help:"List the parked messages, the oldest first."`
	Show   showLetterCommand    `cmd:"" help:"Print one, with its reason."`
	Replay replayLettersCommand `cmd:"" help:"Publish messages to their topics again. One that is still bad is parked again."`
	Drop   dropLettersCommand   `cmd:"" help:"Delete messages for good."`
}

func (c *deadLettersCommand) with(work func(relay.DeadLetters) error) error {
	return c.Stack.with(func(stores *app.Stores) error { return work(stores.DeadLetters()) })
}

type listLettersCommand struct {
	After  int64  `placeholder:"ID" help:"Begin after this one."`
	Limit  uint16 `default:"100" help:"The most to list."`
	Report report `embed:""`
}

// Run quotes a message's fields, so that they cannot send control sequences to the terminal.
func (c listLettersCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	return parent.with(func(letters relay.DeadLetters) error {
		listed, err := letters.List(ctx, c.After, int(c.Limit))
		if err != nil {
			return err
		}
		total, err := letters.Count(ctx)
		if err != nil {
			return err
		}
		return c.Report.print(listed, func(w io.Writer) {
			if len(listed) > 0 {
				fmt.Fprintln(w, "ID\tPARKED\tTOPIC\tKEY\tREASON")
			}
			for _, l := range listed {
				fmt.Fprintf(w, "%d\t%s\t%s\t%.40q\t%q\n", l.ID, l.ParkedAt.Format(time.RFC3339), l.Topic, l.Key, text.Start(l.Reason, 100))
			}
			fmt.Fprintf(w, "%d of %s.\n", len(listed), plural(total, "dead letter", "dead letters"))
		})
	})
}

type showLetterCommand struct {
	ID     int64  `arg:""`
	Report report `embed:""`
}

func (c showLetterCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	return parent.with(func(letters relay.DeadLetters) error {
		l, err := letters.Get(ctx, c.ID)
		if err != nil {
			return err
		}
		return c.Report.print(l, func(w io.Writer) {
			fmt.Fprintf(w, "Parked\t%s, by %s\nTopic\t%s\nKey\t%q\nReason\t%#q\nMessage\t%#q\n",
				l.ParkedAt.Format(time.RFC3339), strings.Join(l.Consumers, ", "), l.Topic, l.Key, l.Reason, l.Message)
		})
	})
}

type someLetters struct {
	IDs []int64 `arg:"" optional:"" name:"id" help:"Which ones."`
	All bool    `help:"All of them."`
}

func (s someLetters) Validate() error {
	if s.All == (len(s.IDs) > 0) {
		return errors.New("give either ids or --all")
	}
	return nil
}

func (s someLetters) run(ctx context.Context, parent *deadLettersCommand, done string, act func(relay.DeadLetters, context.Context, []int64) error) error {
	return parent.with(func(letters relay.DeadLetters) (err error) {
		if s.All {
			if s.IDs, err = letters.IDs(ctx); err != nil {
				return err
			}
		}
		return say(fmt.Sprintf("%s %s.", done, plural(len(lo.Uniq(s.IDs)), "dead letter", "dead letters")), act(letters, ctx, s.IDs))
	})
}

type replayLettersCommand struct {
	Some someLetters `embed:""`
}

func (c replayLettersCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	return c.Some.run(ctx, parent, "Replayed", relay.DeadLetters.Replay)
}

type dropLettersCommand struct {
	Some someLetters `embed:""`
}

func (c dropLettersCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	return c.Some.run(ctx, parent, "Dropped", relay.DeadLetters.Drop)
}
