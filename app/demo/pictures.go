package demo

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
)

// sunset describes the one picture that is uploaded. The others are links.
const sunset = "A sky that fades from violet to gold"

func (w *world) picture(ctx context.Context, number int, altText string) (social.Media, error) {
	if altText != sunset {
		return social.Media{Kind: social.Image, URL: fmt.Sprintf("https://example.com/demo/%d.jpg", number), AltText: &altText}, nil
	}
	sky := image.NewRGBA(image.Rect(0, 0, 800, 500))
	for i := range 800 * 500 {
		y := i / 800
		sky.Set(i%800, y, color.RGBA{uint8(90 + y/4), uint8(40 + y/4), uint8(150 - y/5), 255})
	}
	var file bytes.Buffer
	if err := png.Encode(&file, sky); err != nil {
		return social.Media{}, err
	}
	id, token, err := w.write.Uploads.Create(ctx, "image/png", "", int64(file.Len()))
	if err != nil {
		return social.Media{}, err
	}
	return social.Media{Kind: social.Image, UploadID: new(ident.Upload.Format(id)), AltText: &altText}, w.write.Uploads.Receive(ctx, token, -1, &file)
}
