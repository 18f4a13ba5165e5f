// Package media checks uploaded pictures, video and audio, and makes what is served of them.
package media

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/gabriel-vasile/mimetype"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/media/db"
	"github.com/refract/refract/writers/txn"
)

// Processor makes the files that are served.
type Processor struct {
	DB *pg.DB
	// Files is nil unless a blob store is set.
	Files *files.Store
}

// unusable says what is wrong with a file, in words for its owner.
type unusable string

func (u unusable) Error() string { return string(u) }

// Step processes an upload, and then tells its post or its owner's profile. Those are two
// transactions, since an edit locks the post before the upload.
func (p Processor) Step(ctx context.Context, id int64) (more bool, err error) {
	upload, err := db.New(p.DB).Upload(ctx, id)
	switch {
	case pg.NoRows(err):
		return false, nil
	case err != nil || p.Files == nil:
		return false, cmp.Or(err, files.ErrNotSet)
	case upload.Status != social.UploadProcessing:
		return false, cmp.Or(p.announce(ctx, upload), p.Files.Delete(ctx, files.OfUpload(id)))
	}
	found, err := p.process(ctx, upload)
	found.ID, found.Status = id, social.UploadReady
	if fault.Is(err, fault.CodeNotFound) {
		err = unusable("its content is gone: upload it again")
	}
	if problem, isUnusable := errors.AsType[unusable](err); isUnusable {
		found = db.FinishParams{ID: id, Status: social.UploadFailed, Problem: new(string(problem))}
	} else if err != nil {
		return false, err
	}
	return true, db.New(p.DB).Finish(ctx, found)
}

func (p Processor) process(ctx context.Context, upload db.Upload) (found db.FinishParams, err error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	file, err := p.Files.Open(ctx, files.OfUpload(upload.ID))
	if err != nil {
		return found, err
	}
	defer func() { _ = file.Close() }()
	// The bytes that are judged are the ones that are kept, whatever a second PUT does meanwhile.
	content := bufio.NewReader(io.LimitReader(file, upload.Bytes))
	head, err := content.Peek(content.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return found, err
	}
	sniffed := mimetype.Detect(head).String()
	if found.TrueType = servedAs[upload.Kind][sniffed]; found.TrueType == "" {
		return found, unusable(fmt.Sprintf("its content is %s, and not %s", sniffed, takenAs[upload.Kind]))
	}
	store := func(isThumbnail bool, mediaType string, content io.Reader) error {
		return p.Files.Write(ctx, files.OfMedia(upload.ID, isThumbnail), mediaType, func(file io.Writer) error { return lo.T2(io.Copy(file, content)).B })
	}
	if upload.Kind != social.Image {
		return found, store(false, found.TrueType, content)
	}
	encoded, err := io.ReadAll(content)
	if err != nil {
		return found, err
	}
	made, err := p.decode(ctx, upload, encoded, found.TrueType)
	if err != nil {
		return found, err
	}
	return db.FinishParams{TrueType: made.whole.mediaType, ThumbnailType: made.thumbnail.mediaType, Width: &made.size.X, Height: &made.size.Y, Blurhash: &made.blurhash},
		cmp.Or(store(false, made.whole.mediaType, &made.whole.content), store(true, made.thumbnail.mediaType, &made.thumbnail.content))
}

// decoding lets a process hold one decoded picture at a time.
var decoding sync.Mutex

// mostCrashes keeps a picture that exhausts a worker from taking each one in turn.
const mostCrashes = 2

func (p Processor) decode(ctx context.Context, upload db.Upload, encoded []byte, mediaType string) (made picture, err error) {
	if upload.Crashes >= mostCrashes {
		return made, unusable("the picture is too large to process")
	}
	decoding.Lock()
	defer decoding.Unlock()
	if err := db.New(p.DB).CountCrashes(ctx, 1, upload.ID); err != nil {
		return made, err
	}
	if err := fault.Catch(func() (err error) {
		made, err = remake(encoded, mediaType)
		return err
	}); err != nil {
		problem, _ := errors.AsType[unusable](err)
		return made, cmp.Or(problem, "the picture is damaged, or is an animated WebP")
	}
	return made, db.New(p.DB).CountCrashes(context.WithoutCancel(ctx), -1, upload.ID)
}

// servedAs maps each true type that a kind takes to the type that it is served as. None of them can hold a script.
var servedAs = map[social.MediaKind]map[string]string{
	social.Image: {"image/jpeg": jpegType, "image/png": pngType, "image/apng": pngType, "image/vnd.mozilla.apng": pngType, "image/gif": gifType, "image/webp": "image/webp"},
	social.Video: {"video/mp4": "video/mp4", "video/x-m4v": "video/mp4", "video/quicktime": "video/quicktime", "video/webm": "video/webm", "video/ogg": "video/ogg"},
	// The start of an MP4 or a WebM does not always say that it holds sound alone.
	social.Audio: {
		"audio/mpeg": "audio/mpeg", "audio/aac": "audio/aac", "audio/mp4": "audio/mp4", "audio/x-m4a": "audio/mp4", "video/mp4": "audio/mp4",
		"audio/ogg": "audio/ogg", "audio/flac": "audio/flac", "audio/wav": "audio/wav", "video/webm": "audio/webm",
	},
}

var takenAs = map[social.MediaKind]string{
	social.Image: "a JPEG, PNG, GIF or WebP picture", social.Video: "an MP4, QuickTime, WebM or Ogg video", social.Audio: "MP3, AAC, MP4, Ogg, FLAC, WAV or WebM audio",
}

func (p Processor) announce(ctx context.Context, upload db.Upload) error {
	id := ident.Upload.Format(upload.ID)
	return txn.Run(ctx, p.DB, func(tx *txn.Tx) (err error) {
		var versions []int64
		switch {
		case upload.PostID != nil:
			found := lo.Must(json.Marshal(map[string]any{"status": upload.Status, "width": upload.Width, "height": upload.Height, "blurhash": upload.Blurhash}))
			if versions, err = db.New(tx).UpdatePost(ctx, id, found, *upload.PostID); len(versions) > 0 {
				tx.Emit(event.Posts.New(event.PostUpdated, ident.Post.Format(*upload.PostID), versions[0]))
			}
		case upload.IsAvatar && upload.Status == social.UploadFailed:
			if versions, err = db.New(tx).ClearAvatar(ctx, upload.UserID, id); len(versions) > 0 {
				tx.Emit(event.Users.New(event.UserUpdated, ident.User.Format(upload.UserID), versions[0]))
			}
			err = cmp.Or(err, db.New(tx.Deferred()).ReleaseAvatar(ctx, upload.ID))
		}
		return err
	})
}
