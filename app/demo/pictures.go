package demo

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"
	"math"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
)

// landscape is a picture that the demo draws, so that it needs no files and no other host.
type landscape struct {
	altText                  string
	zenith, horizon, nearest color.RGBA
}

var (
	teaHills = &landscape{"晨光里的绿色茶山", color.RGBA{190, 225, 230, 255}, color.RGBA{245, 245, 205, 255}, color.RGBA{25, 95, 60, 255}}
	summit   = &landscape{"山顶上看到的蓝色群山", color.RGBA{95, 160, 225, 255}, color.RGBA{225, 238, 248, 255}, color.RGBA{25, 50, 100, 255}}
	sunset   = &landscape{"Hills under a sky that fades from violet to gold", color.RGBA{105, 70, 170, 255}, color.RGBA{255, 185, 105, 255}, color.RGBA{50, 25, 75, 255}}
)

const pictureWidth, pictureHeight = 900, 450

// at paints the sky, the sun and four ridges, each over the last. Edges fade over one pixel.
func (l *landscape) at(x, y float64) color.RGBA {
	paint := blend(l.zenith, l.horizon, y/260)
	paint = blend(paint, color.RGBA{255, 248, 225, 255}, 46-math.Hypot(x-620, y-185))
	for ridge := 1.0; ridge <= 4; ridge++ {
		crest := 185 + 48*ridge + 24*math.Sin(x/130+2.3*ridge) + 9*math.Sin(x/47+5*ridge)
		paint = blend(paint, blend(l.horizon, l.nearest, ridge/4), y-crest)
	}
	return paint
}

func blend(from, to color.RGBA, share float64) color.RGBA {
	share = min(1, max(0, share))
	mix := func(a, b uint8) uint8 { return uint8(float64(a)*(1-share) + float64(b)*share) }
	return color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 255}
}

func (w *world) upload(ctx context.Context, scene *landscape) (social.Media, error) {
	canvas := image.NewRGBA(image.Rect(0, 0, pictureWidth, pictureHeight))
	for i := range pictureWidth * pictureHeight {
		x, y := i%pictureWidth, i/pictureWidth
		canvas.SetRGBA(x, y, scene.at(float64(x), float64(y)))
	}
	var file bytes.Buffer
	if err := png.Encode(&file, canvas); err != nil {
		return social.Media{}, err
	}
	id, token, err := w.write.Uploads.Create(ctx, "image/png", "", int64(file.Len()))
	if err != nil {
		return social.Media{}, err
	}
	return social.Media{Kind: social.Image, UploadID: new(ident.Upload.Format(id)), AltText: &scene.altText}, w.write.Uploads.Receive(ctx, token, -1, &file)
}
