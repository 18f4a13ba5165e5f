package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/readers/gate"
)

const whereTaken = "38.7223N 9.1393W"

// photo is 1,000 by 600, with its left half white. Its EXIF holds a place, and says to turn it clockwise.
func photo() []byte {
	pixels := image.NewGray(image.Rect(0, 0, 1000, 600))
	for i := range pixels.Pix {
		pixels.Pix[i] = lo.Ternary[uint8](i%1000 < 500, 255, 0)
	}
	var file bytes.Buffer
	lo.Must0(jpeg.Encode(&file, pixels, nil))
	exif := "Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00" + whereTaken
	return slices.Concat([]byte{0xff, 0xd8, 0xff, 0xe1, 0, byte(len(exif) + 2)}, []byte(exif), file.Bytes()[2:], []byte(whereTaken))
}

func clip() []byte {
	return append([]byte("\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom"), bytes.Repeat([]byte("0123456789"), 10_000)...)
}

func attached(kind, upload string) V { return V{"media": []V{{"kind": kind, "uploadId": upload}}} }

// checkTheLifeOfMedia is for any kind of blob store.
func checkTheLifeOfMedia(t *testing.T, app *apptest.App) {
	omar, reader := app.SignUp("omar"), app.SignUp("reader")
	app.StopWorkers()
	picture, video := omar.UploadAs("image/png", photo()), omar.UploadAs("video/mp4", clip())
	post := omar.Post("", V{"media": []V{{"kind": "IMAGE", "uploadId": picture}, {"kind": "VIDEO", "uploadId": video}}})
	require.Equal(t, []string{"PROCESSING", "PROCESSING"}, apptest.Strings("#.status", omar.Media(post)))
	require.Equal(t, "[]", reader.Media(post).Raw, "nobody else sees a file before it is checked")

	app.StartWorkers()
	app.Eventually("both are shown", func() bool { return len(reader.Media(post).Array()) == 2 })
	shown := reader.Media(post)
	require.JSONEq(t, `[600, 1000]`, shown.Get("0.[width,height]").Raw)
	require.Len(t, shown.Get("0.blurhash").Str, 28)

	reply, body := app.Fetch(shown.Get("0.url").Str)
	require.Equal(t, "image/jpeg", reply.Header.Get("Content-Type"), "its true type")
	require.Equal(t, "nosniff", reply.Header.Get("X-Content-Type-Options"))
	require.Contains(t, reply.Header.Get("Content-Security-Policy"), "sandbox")
	require.Regexp(t, `^public, max-age=[12]\d\d,`, reply.Header.Get("Cache-Control"))
	require.NotRegexp(t, "Exif|"+whereTaken, string(body))
	upright := lo.Must(jpeg.Decode(bytes.NewReader(body)))
	require.Greater(t, lo.T4(upright.At(300, 100).RGBA()).A, lo.T4(upright.At(300, 900).RGBA()).A, "the white half is on top")
	_, body = app.Fetch(shown.Get("0.thumbnailUrl").Str)
	require.Equal(t, 480, lo.Must(jpeg.DecodeConfig(bytes.NewReader(body))).Height)
	reply, body = app.Fetch(shown.Get("1.url").Str, "Range", "bytes=50000-50009")
	require.Equal(t, []any{http.StatusPartialContent, clip()[50000:50010]}, []any{reply.Status, body})

	omar.Edit(post, V{"media": []V{{"kind": "IMAGE", "url": shown.Get("0.url").Str, "altText": "a form sends the link back"}}})
	require.Equal(t, []string{picture}, apptest.Strings("#.uploadId", reader.Media(post)))
	require.Contains(t, unzipped(t, omar.Export()), "media/"+picture+".jpeg")

	avatar := func() gjson.Result { return reader.Do(`{ user(handle: "omar") { avatarUrl avatarThumbnailUrl } }`) }
	omar.UpdateProfile(V{"avatarUploadId": omar.UploadAs("image/jpeg", photo())})
	app.Eventually("the avatar is served", func() bool { return app.Status(avatar().Get("avatarThumbnailUrl").Str) == http.StatusOK })
	omar.UpdateProfile(V{"bio": "an edit keeps the avatar"})
	require.Equal(t, http.StatusOK, app.Status(avatar().Get("avatarUrl").Str))

	omar.AwaitUpload(omar.UploadAs("video/mp4", clip()))
	stored := func(count int) func() bool {
		return func() bool { return len(app.StoredFiles(files.Media))+len(app.StoredFiles(files.Uploads)) == count }
	}
	app.Eventually("no file is kept as it arrived", stored(6))
	app.Exec(`UPDATE uploads SET expires_at = now()`)
	app.RunNow("expire_rows")
	app.Eventually("only the unused upload expires", stored(5))
	omar.DeleteAccount()
	app.Eventually("erasure removes the rest", stored(0))
}

func TestMediaInAFolderAreCheckedServedAndErased(t *testing.T) {
	checkTheLifeOfMedia(t, apptest.Start(t))
}

func TestAFileThatIsNotWhatItClaimsIsNeverShown(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	var tiny, animation bytes.Buffer
	lo.Must0(png.Encode(&tiny, image.NewGray(image.Rect(0, 0, 1, 1))))
	huge := bytes.Clone(tiny.Bytes())
	binary.BigEndian.PutUint64(huge[16:], 9000<<32|9000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	frame := image.NewPaletted(image.Rect(0, 0, 1000, 1000), color.Palette{color.Black, color.White})
	lo.Must0(gif.EncodeAll(&animation, &gif.GIF{Image: slices.Repeat([]*image.Paletted{frame}, 27), Delay: make([]int, 27)}))

	for _, file := range []struct{ claimed, content, problem string }{
		{"image/png", "<html><script>alert(1)</script>", "text/html"},
		{"image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg"/>`, "svg"},
		{"video/mp4", string(photo()), "image/jpeg"},
		{"image/png", string(huge), "pixels"},
		{"image/gif", animation.String(), "pixels"},
		{"image/jpeg", string(photo()) + strings.Repeat("\xff\xda", 501), "scans"},
		{"image/jpeg", string(photo()[:900]), "damaged"},
	} {
		upload := ana.UploadAs(file.claimed, []byte(file.content))
		require.Contains(t, ana.AwaitUpload(upload).Get("problem").Str, file.problem)
		reply := ana.Try(`mutation($media: [MediaInput!]) { createPost(input: {text: "", media: $media}) { __typename } }`, attached(string(social.KindOfType(file.claimed)), upload))
		require.Contains(t, reply.Message(), file.problem)
	}
	require.Equal(t, "bytes", ana.Try(change(`createUpload(contentType: "image/png", bytes: 30000000)`)).Field())

	app.StopWorkers()
	post := ana.Post("early", attached("IMAGE", ana.UploadAs("image/png", []byte("<html>"))))
	ana.UpdateProfile(V{"avatarUploadId": ana.UploadAs("image/png", []byte("<html>"))})
	app.StartWorkers()
	app.Eventually("its author is told", func() bool { return ana.Media(post).Get("0.status").Str == "FAILED" })
	require.Equal(t, http.StatusNotFound, app.Status(ana.Media(post).Get("0.url").Str))
	require.Equal(t, "[]", ben.Media(post).Raw)
	app.Eventually("the avatar is gone", func() bool { return ana.Do(`{ me { avatarUrl } }`).Get("avatarUrl").Type == gjson.Null })
}

func TestALinkToMediaComesOnlyWithItsPostAndExpires(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	upload, other := ana.UploadAs("image/jpeg", photo()), ana.UploadAs("image/jpeg", photo())
	ana.AwaitUpload(upload)
	ana.AwaitUpload(other)
	post := ana.Post("look", attached("IMAGE", upload))
	link := ben.Media(post).Get("0.url").Str
	require.Equal(t, http.StatusOK, app.Status(link))
	require.Equal(t, http.StatusNotFound, app.Status(strings.Replace(link, upload, other, 1)))

	scope := page.NewSealer(app.Settings.SealSecret).Scope("media", upload)
	base, token, _ := strings.Cut(link, upload+"/")
	var grant gate.Grant
	require.True(t, scope.Open(token, &grant))
	require.Less(t, time.Until(time.Unix(grant.ExpiresAt, 0)), 5*time.Minute)
	require.Equal(t, http.StatusNotFound, app.Status(base+upload+"/"+scope.Seal(gate.Grant{ExpiresAt: time.Now().Unix() - 1})))

	const create = `createPost(input: {text: "", media: [{kind: IMAGE, %s: %q}]})`
	expectRefusals(app, ben.Client, []refusal{
		{change(fmt.Sprintf(create, "uploadId", other)), "NOT_FOUND", "media"},
		{change(fmt.Sprintf(create, "url", link)), "NOT_FOUND", "media"},
		{change(fmt.Sprintf(`updateProfile(input: {avatarUploadId: %q})`, other)), "NOT_FOUND", "avatarUploadId"},
		{change(fmt.Sprintf(`updateProfile(input: {avatarUrl: %q})`, upload)), "BAD_USER_INPUT", "avatarUrl"},
		{change(`createPost(input: {text: "", media: [{kind: IMAGE}]})`), "BAD_USER_INPUT", "media"},
	})
	require.Equal(t, "CONFLICT", ana.Try(change(fmt.Sprintf(create, "uploadId", upload))).Code())
	require.False(t, ben.Do(`query($id: ID!) { upload(id: $id) { status } }`, V{"id": upload}).IsObject())

	elsewhere := app.Serve(apptest.Option{"PUBLIC_URL": "https://api.example.com"})
	require.Contains(t, ben.At(elsewhere).Media(post).Get("0.url").Str, "https://api.example.com/media/", "no link is stored with the card")
	app.StopWorkers()
	ana.Edit(post, V{"visibility": "PRIVATE"})
	require.False(t, ben.Media(post).Exists())

	reported := ana.Post("and "+upload, attached("IMAGE", other))
	evidence := fmt.Sprintf(`{ node(id: %q) { ... on Report { evidenceMedia { uploadId url } } } }`, ben.Report(reported, "SPAM", ""))
	ana.Delete(reported)
	require.Equal(t, []string{other}, apptest.Strings("evidenceMedia.#.uploadId", app.Admin().Do(evidence)))
	require.Equal(t, http.StatusOK, app.Status(app.Admin().Do(evidence).Get("evidenceMedia.0.url").Str))
	require.Equal(t, "[]", ben.Do(evidence).Get("evidenceMedia").Raw)
}

func TestASettingLimitsTheHostsOfNewMedia(t *testing.T) {
	app, ana := startWithAna(t)
	linked := func(url string) V { return V{"media": []V{{"kind": "IMAGE", "url": url}}} }
	old := ana.Post("old", linked("https://tracker.example/a.gif"))
	ana = ana.At(app.Serve(apptest.Option{"MEDIA_HOSTS": "*.cdn.example, pictures.example"}))
	ana.Post("new", linked("https://eu.cdn.example/a.png"))
	ana.Edit(old, V{"media": []V{{"kind": "IMAGE", "url": "https://tracker.example/a.gif", "altText": "it may stay"}}})
	for _, url := range []string{"https://tracker.example/a.gif", "https://notcdn.example/a", "https://pictures.example@tracker.example/a"} {
		require.Equal(t, "media", ana.Try(change(fmt.Sprintf(`createPost(input: {text: "", media: [{kind: IMAGE, url: %q}]})`, url))).Field(), url)
		require.Equal(t, "avatarUrl", ana.Try(change(fmt.Sprintf(`updateProfile(input: {avatarUrl: %q})`, url))).Field(), url)
	}
}
