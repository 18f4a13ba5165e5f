// Package demo loads a small, seeded world in English and Chinese, through the
// same writers as any request. Every step can be repeated, so a load that was cut short is finished by the next.
package demo

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/resolvers"
	"github.com/refract/refract/writers"
	"github.com/refract/refract/writers/txn"
)

// The subjects of the demo person, the demo merchant's owner, and the demo community's.
const (
	Person        = "ana"
	MerchantOwner = "mei"
	Moderator     = "wei"
)

// world is the state of one load.
type world struct {
	write       resolvers.Writers
	random      *rand.Rand
	people      map[string]social.UserID
	posts       []social.PostID
	inCommunity social.PostID
	written     int64
}

// Load puts the demo data in.
func Load(ctx context.Context, write resolvers.Writers) error {
	w := &world{write: write, random: rand.New(rand.NewPCG(1, 2)), people: map[string]social.UserID{}}
	for _, step := range []func(context.Context) error{w.signUp, w.follow, w.post, w.react, w.converse, w.report, w.trade} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("load the demo data: %w", err)
		}
	}
	return nil
}

func as(ctx context.Context, handle string) context.Context {
	return auth.With(ctx, auth.Caller{Subject: handle, Scopes: []auth.Scope{auth.BillsWrite}})
}

// nextPostBy numbers the posts from 1, so that the manual can name them.
func (w *world) nextPostBy(ctx context.Context, handle string) context.Context {
	w.written++
	return ident.Choose(as(ctx, handle), w.written)
}

func (w *world) signUp(ctx context.Context) error {
	for i, profile := range cast {
		ctx := ident.Choose(as(ctx, profile.Handle), int64(i+1))
		if err := w.write.People.Create(ctx, profile); err != nil && !fault.Is(err, fault.CodeConflict) {
			return err
		}
		if err := txn.AsViewer(ctx, w.write.People.DB, func(tx *txn.Tx) error {
			w.people[profile.Handle] = tx.Viewer
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// follow has everyone follow the demo person and be followed by her, and a few others besides.
func (w *world) follow(ctx context.Context) error {
	for _, follower := range cast {
		for _, followee := range cast {
			if chosen := w.random.IntN(2) == 0; follower == followee || !chosen && follower.Handle != Person && followee.Handle != Person {
				continue
			}
			err := w.write.Relations.SetFollowing(as(ctx, follower.Handle), w.people[followee.Handle], true)
			if err == nil && followee.IsPrivate {
				err = w.write.Relations.AnswerFollowRequest(as(ctx, followee.Handle), w.people[follower.Handle], true)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *world) post(ctx context.Context) error {
	for i, line := range script {
		post := writers.NewPost{Content: social.Content{Text: line.text}}
		if line.picture != nil {
			picture, err := w.upload(as(ctx, line.author), line.picture)
			if err != nil {
				return err
			}
			post.Media = []social.Media{picture}
		}
		// A second load makes another upload, which conflicts with the key of the post that is there.
		if _, err := w.write.Posts.Create(w.nextPostBy(ctx, line.author), post, new(fmt.Sprint("demo-", i))); err != nil && !fault.Is(err, fault.CodeConflict) {
			return err
		}
		w.posts = append(w.posts, w.written)
	}
	return nil
}

// react leaves the demo merchant's owner out, so that a newcomer's like from her is a new one.
func (w *world) react(ctx context.Context) error {
	for _, post := range w.posts {
		for _, person := range cast {
			ctx, roll := as(ctx, person.Handle), w.random.IntN(12)
			var err error
			if roll < 4 && person.Handle != MerchantOwner {
				err = w.write.Reactions.SetLiked(ctx, post, true)
			}
			if err == nil && roll < 2 {
				err = w.write.Favorites.Add(ctx, post, nil)
			}
			if err != nil && !fault.Is(err, fault.CodeNotFound) { // not everyone follows the private account
				return err
			}
		}
	}
	return nil
}
