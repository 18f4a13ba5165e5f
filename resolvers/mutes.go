package resolvers

import (
	"context"
	"time"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/lists"
)

func (r query) MutedWords(ctx context.Context) ([]lists.MutedWord, error) {
	return lists.MutedWords(ctx, r.read.Gate)
}

func (r query) MutedThreads(ctx context.Context, first *int, after *string) (*page.Of[*lists.MutedThread], error) {
	return lists.MutedThreads(ctx, r.read.Gate, page.NewRequest(first, after))
}

func (r mutation) SetWordMuted(ctx context.Context, phrase string, muted bool, until *time.Time) (*graph.MutedWordsPayload, error) {
	if err := r.write.Mutes.SetWord(ctx, phrase, muted, until); err != nil {
		return nil, err
	}
	words, err := lists.MutedWords(ctx, r.read.Gate)
	return &graph.MutedWordsPayload{MutedWords: words}, err
}

func (r mutation) SetThreadMuted(ctx context.Context, postID string, muted bool, until *time.Time) (*graph.ReactionPayload, error) {
	return r.reactionPayload(ctx, postID, r.write.Mutes.SetThread(ctx, ident.Post.Parse(postID), muted, until))
}
