package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/explain"
	"github.com/refract/refract/internal/billing"
)

type explainCommand struct {
	Feed      explainFeedCommand      `cmd:"" help:"Follow a post to a person's feed. Exits 1 if a link is broken."`
	Search    explainSearchCommand    `cmd:"" help:"Follow a post to what a person can find. Exits 1 if a link is broken."`
	Inbox     explainInboxCommand     `cmd:"" help:"Follow a reply, quote, mention, like or repost to a person's inbox. Exits 1 if a link is broken."`
	Favorites explainFavoritesCommand `cmd:"" help:"Follow a post to a person's favorites. Exits 1 if a link is broken."`
	Bill      explainBillCommand      `cmd:"" help:"Follow a bill to its index and its window. Exits 1 if a link is broken."`
}

type explainer struct {
	Report report     `embed:""`
	Stack  localStack `embed:""`
}

type explainFeedCommand struct {
	Handle string    `arg:"" help:"The handle of the feed's reader."`
	Post   postID    `placeholder:"ID" help:"The post, if not the newest that the feed could hold."`
	With   explainer `embed:""`
}

func (c explainFeedCommand) Run(ctx context.Context) error {
	return c.With.run(func(s *app.Stores) (explain.Explanation, error) { return explain.Feed(ctx, s, c.Handle, int64(c.Post)) })
}

type explainSearchCommand struct {
	Handle string    `arg:"" help:"The handle of the reader."`
	Post   postID    `required:"" placeholder:"ID" help:"The post."`
	With   explainer `embed:""`
}

func (c explainSearchCommand) Run(ctx context.Context) error {
	return c.With.run(func(s *app.Stores) (explain.Explanation, error) {
		return explain.Search(ctx, s, c.Handle, int64(c.Post))
	})
}

type explainFavoritesCommand explainSearchCommand

func (c explainFavoritesCommand) Run(ctx context.Context) error {
	return c.With.run(func(s *app.Stores) (explain.Explanation, error) {
		return explain.Favorites(ctx, s, c.Handle, int64(c.Post))
	})
}

type explainInboxCommand struct {
	Handle string    `arg:"" help:"The handle of the inbox's owner."`
	Post   postID    `required:"" placeholder:"ID" help:"The reply, the quote or the post with the mention, or the post that was liked or reposted."`
	By     string    `placeholder:"HANDLE" help:"Who liked or reposted it, if not the latest to do so."`
	With   explainer `embed:""`
}

func (c explainInboxCommand) Run(ctx context.Context) error {
	return c.With.run(func(s *app.Stores) (explain.Explanation, error) {
		return explain.Inbox(ctx, s, c.Handle, int64(c.Post), c.By)
	})
}

type explainBillCommand struct {
	TradeID  string     `arg:"" help:"The bill's trade id."`
	Merchant merchantID `required:"" placeholder:"ID" help:"Its merchant."`
	With     explainer  `embed:""`
}

func (c explainBillCommand) Validate() error { return billing.CheckID("the trade id", c.TradeID) }

func (c explainBillCommand) Run(ctx context.Context) error {
	return c.With.run(func(s *app.Stores) (explain.Explanation, error) {
		return explain.Bill(ctx, s, billing.Key{MerchantID: int64(c.Merchant), TradeID: c.TradeID})
	})
}

func (x explainer) run(follow func(*app.Stores) (explain.Explanation, error)) error {
	return x.Stack.withImpatient(func(stores *app.Stores) error {
		e, err := follow(stores)
		if err != nil {
			return err
		}
		if err := x.Report.print(e, func(w io.Writer) { describeLinks(w, e) }); err != nil || e.FirstBroken == nil {
			return err
		}
		return errFound
	})
}

func describeLinks(w io.Writer, e explain.Explanation) {
	for _, link := range e.Links {
		fmt.Fprintf(w, "%s\t%s\t%s\n", lo.Ternary(link.Broken(), "BROKEN", "ok"), link.Name, link.Finding)
	}
	subject := cmp.Or(e.Post, e.Bill)
	switch fmt.Fprintln(w); {
	case e.FirstBroken == nil:
		fmt.Fprintf(w, "No link is broken: %s shows %s.\n", e.Place, subject)
		return
	case e.Shown:
		fmt.Fprintf(w, "All the same, %s shows %s.\n", e.Place, subject)
	case subject != "":
		fmt.Fprintf(w, "So %s does not show %s.\n", e.Place, subject)
	}
	fmt.Fprintf(w, "The first broken link is %q. %s\n", e.FirstBroken.Name, e.FirstBroken.Remedy)
}
