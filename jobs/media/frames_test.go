package media

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
)

func FuzzFramesAreCountedAsTheDecoderReadsThem(f *testing.F) {
	var file bytes.Buffer
	frame := image.NewPaletted(image.Rect(0, 0, 2, 2), color.Palette{color.Black, color.White})
	lo.Must0(gif.EncodeAll(&file, &gif.GIF{Image: []*image.Paletted{frame, frame, frame}, Delay: []int{1, 1, 1}}))
	for _, extension := range []string{"", "\x21\x01\x00;01234567890\x00", "\x21\xff\x00\x01;\x00", "\x21\xfe\x01;\x00"} {
		seed := slices.Insert(bytes.Clone(file.Bytes()), 13, []byte(extension)...)
		require.Len(f, lo.Must(gif.DecodeAll(bytes.NewReader(seed))).Image, 3)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		counted := countFrames(file)
		if config, err := gif.DecodeConfig(bytes.NewReader(file)); err == nil && config.Width*config.Height < 10_000 {
			if decoded, err := gif.DecodeAll(bytes.NewReader(file)); err == nil {
				require.Len(t, decoded.Image, counted)
			}
		}
	})
}
