package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/media"
)

type mediaInput struct{ *Schema }

func (r *Schema) MediaInput() graph.MediaInputResolver { return mediaInput{r} }

func (mediaInput) URL(_ context.Context, m *social.Media, url *string) error {
	m.URL = lo.FromPtr(url)
	return nil
}

func (r mutation) CreateUpload(ctx context.Context, contentType string, bytes int, name *string) (*graph.UploadPayload, error) {
	id, token, err := r.write.Uploads.Create(ctx, contentType, lo.FromPtr(name), int64(bytes))
	return &graph.UploadPayload{UploadID: ident.Upload.Format(id), URL: link(ctx, UploadsPath, token)}, err
}

func (r query) Upload(ctx context.Context, id string) (*media.Upload, error) {
	return r.read.Uploads.Mine(ctx, ident.Upload.Parse(id))
}
