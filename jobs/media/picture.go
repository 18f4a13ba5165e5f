package media

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"time"

	"github.com/bbrks/go-blurhash"
	"github.com/bep/imagemeta"
	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // registers its decoder
)

const (
	// mostPixels admits a camera's 24 million. All the frames of an animation share it.
	mostPixels = 26_000_000
	// Each scan of a JPEG walks all its pixels, however short it is. A real one has about ten, but other bytes can look like their marker.
	mostScans = 500
	// A longer side is refused, and one past keptSide is scaled down.
	longestSide, keptSide, thumbnailSide = 16384, 4096, 480

	jpegType, pngType, gifType = "image/jpeg", "image/png", "image/gif"
)

type encoded struct {
	content   bytes.Buffer
	mediaType string
}

type picture struct {
	whole, thumbnail encoded
	size             image.Point
	blurhash         string
}

// remake encodes a picture anew from its pixels, so that nothing else of the file is left.
func remake(file []byte, mediaType string) (made picture, err error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return made, err
	}
	frames := 1
	if mediaType == gifType {
		frames = countFrames(file)
	}
	if mediaType == jpegType && bytes.Count(file, []byte{0xff, 0xda}) > mostScans {
		return made, unusable(fmt.Sprintf("a JPEG has at most %d scans", mostScans))
	}
	// Each frame also has a palette, however small it is.
	if max(config.Width, config.Height) > longestSide || max(config.Width*config.Height, 10_000)*frames > mostPixels {
		return made, unusable(fmt.Sprintf("a picture has at most %d pixels in all its frames, and %d on a side", mostPixels, longestSide))
	}
	var still image.Image
	if mediaType == gifType {
		still, err = made.animate(file)
	} else if still, _, err = image.Decode(bytes.NewReader(file)); err == nil {
		still = fit(still, keptSide)
		if turn := upright[orientationOf(file, mediaType)]; turn != nil {
			still = turn(still)
		}
		err = made.whole.encode(still, mediaType != pngType)
	}
	if err != nil {
		return made, err
	}
	thumbnail := fit(still, thumbnailSide)
	made.size = still.Bounds().Size()
	made.blurhash, err = blurhash.Encode(4, 3, imaging.Resize(thumbnail, 32, 32, imaging.Box))
	return made, cmp.Or(err, made.thumbnail.encode(thumbnail, true))
}

var metadataFormats = map[string]imagemeta.ImageFormat{jpegType: imagemeta.JPEG, pngType: imagemeta.PNG, "image/webp": imagemeta.WebP}

func orientationOf(file []byte, mediaType string) (orientation int) {
	// A picture with broken metadata is still a picture.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(file), ImageFormat: metadataFormats[mediaType], Sources: imagemeta.EXIF, Timeout: 5 * time.Second,
		HandleTag: func(tag imagemeta.TagInfo) error {
			if value, isNumber := tag.Value.(uint16); isNumber && tag.Tag == "Orientation" {
				orientation = int(value)
				return imagemeta.ErrStopWalking
			}
			return nil
		},
	})
	return orientation
}

// upright has what each of EXIF's orientations calls for.
var upright = map[int]func(image.Image) *image.NRGBA{
	2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV, 5: imaging.Transpose, 6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
}

func fit(picture image.Image, side int) image.Image {
	size := picture.Bounds().Size()
	longer := max(size.X, size.Y)
	if longer <= side {
		return picture
	}
	return imaging.Resize(picture, max(1, size.X*side/longer), max(1, size.Y*side/longer), imaging.CatmullRom)
}

// animate keeps a GIF's frames, and returns its first.
func (p *picture) animate(file []byte) (image.Image, error) {
	animation, err := gif.DecodeAll(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	first := image.NewNRGBA(image.Rect(0, 0, animation.Config.Width, animation.Config.Height))
	draw.Draw(first, animation.Image[0].Rect, animation.Image[0], animation.Image[0].Rect.Min, draw.Src)
	p.whole.mediaType = gifType
	return first, gif.EncodeAll(&p.whole.content, animation)
}

// encode writes a JPEG if that is allowed and nothing is transparent, and otherwise a PNG.
func (e *encoded) encode(picture image.Image, mayLoseDetail bool) error {
	if known, ok := picture.(interface{ Opaque() bool }); mayLoseDetail && ok && known.Opaque() {
		e.mediaType = jpegType
		return jpeg.Encode(&e.content, picture, &jpeg.Options{Quality: 88})
	}
	e.mediaType = pngType
	return png.Encode(&e.content, picture)
}
