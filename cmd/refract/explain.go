package main

import (
	"context"
	"fmt"
	"io"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/explain"
)

type explainCommand struct {
	Feed explainFeedCommand `cmd:"" help:"Follow a post from its row to a person's feed. Exits 1 if a link is broken."`
}

type explainFeedCommand struct {
	Handle string     `arg:"" help:"The handle of the feed's reader."`
	Post   postID     `placeholder:"ID" help:"The post, if not the newest that the feed could hold."`
	Report report     `embed:""`
	Stack  localStack `embed:""`
}

func (c explainFeedCommand) Run(ctx context.Context) error {
	return c.Stack.withImpatient(func(stores *app.Stores) error {
		e, err := explain.Feed(ctx, stores, c.Handle, int64(c.Post))
		if err != nil {
			return err
		}
		if err := c.Report.print(e, func(w io.Writer) { describeLinks(w, e) }); err != nil || e.FirstBroken == nil {
			return err
		}
		return errFound
	})
}

func describeLinks(w io.Writer, e explain.Explanation) {
	for _, link := range e.Links {
		verdict := "ok"
		if link.Broken() {
			verdict = "BROKEN"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", verdict, link.Name, link.Finding)
	}
	switch fmt.Fprintln(w); {
	case e.FirstBroken == nil:
		fmt.Fprintf(w, "No link is broken: the feed shows %s.\n", e.Post)
		return
	case e.Shown:
		fmt.Fprintf(w, "The feed shows %s all the same, from PostgreSQL.\n", e.Post)
	case e.Post != "":
		fmt.Fprintf(w, "The feed does not show %s.\n", e.Post)
	}
	fmt.Fprintf(w, "The first broken link is %q. %s\n", e.FirstBroken.Name, e.FirstBroken.Remedy)
}
