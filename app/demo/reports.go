package demo

import (
	"context"
	"fmt"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
)

// report fills the queue: two replies in the community for its moderator, and their author for admins.
func (w *world) report(ctx context.Context) error {
	subjects := []string{ident.User.Format(w.people[spammer])}
	for i, text := range []string{"Slow queries? Buy our miracle index! example.com/miracle", "Last chance for 90% off the miracle index. example.com/miracle"} {
		reply, err := w.write.Posts.Reply(w.nextPostBy(ctx, spammer), w.inCommunity, social.Content{Text: text}, new(fmt.Sprint("demo-spam-", i)))
		if err != nil {
			return err
		}
		subjects = append(subjects, ident.Post.Format(reply))
	}
	for _, report := range []struct {
		by, subject, comment string
	}{
		{"ben", subjects[1], "An advert under my question."}, {Person, subjects[1], ""}, {"ben", subjects[2], ""}, {"ben", subjects[0], "This account looks hijacked."},
	} {
		if _, err := w.write.Moderation.Report(as(ctx, report.by), report.subject, "SPAM", &report.comment); err != nil {
			return err
		}
	}
	return nil
}

const spammer = "omar"
