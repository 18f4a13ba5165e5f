package resolvers

import (
	"context"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers"
)

func (r query) Favorites(ctx context.Context, first *int, after *string) (*page.Of[*readers.Favorite], error) {
	return r.read.Favorites.List(ctx, page.NewRequest(first, after))
}

func (r post) ViewerFavorite(ctx context.Context, post *readers.Post) (*readers.Favorite, error) {
	if !post.ViewerHasFavorited {
		return nil, nil
	}
	return r.read.Favorites.ByPost.Load(ctx, post.ID)
}

func (r mutation) AddFavorite(ctx context.Context, postID string) (*graph.FavoritePayload, error) {
	id := ident.Post.Parse(postID)
	if err := r.write.Favorites.Add(ctx, id); err != nil {
		return nil, err
	}
	favorite, err := r.read.Favorites.ByPost.Load(ctx, id)
	if err == nil && favorite == nil {
		err = fault.Conflict("postId", "another request has removed the favorite again")
	}
	return &graph.FavoritePayload{Favorite: favorite}, err
}

func (r mutation) RemoveFavorite(ctx context.Context, postID string) (*graph.RemoveFavoritePayload, error) {
	id := ident.Post.Parse(postID)
	removed, err := r.write.Favorites.Remove(ctx, id)
	if err != nil {
		return nil, err
	}
	payload := &graph.RemoveFavoritePayload{}
	if removed != 0 {
		payload.DeletedID = new(ident.Favorite.Format(removed))
	}
	payload.Post, err = r.read.Gate.Post(ctx, id)
	return payload, err
}
