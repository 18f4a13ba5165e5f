package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/media"
)

// Media opens the file behind a link.
type Media func(ctx context.Context, upload, token string) (media.File, error)

// fileCost lets a client fetch 10,000 files a minute by default.
const fileCost = 100

func (s *server) media() http.Handler {
	return s.public(social.MediaPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var file media.File
		err := s.charge(r.Context(), fileCost)
		if err == nil {
			file, err = s.Media(r.Context(), r.PathValue("upload"), r.PathValue("token"))
		}
		if err != nil {
			refuse(w, r, statusOf(err), err)
			return
		}
		defer func() { _ = file.Close() }()
		for name, value := range map[string]string{
			"Content-Type": file.ContentType,
			// Even opened in a tab of its own, the file has no origin and runs nothing.
			"Content-Security-Policy":      "default-src 'none'; sandbox",
			"Cross-Origin-Resource-Policy": "cross-origin",
			"Cache-Control":                fmt.Sprintf("public, max-age=%d, must-revalidate, immutable", max(0, int(time.Until(file.ExpiresAt).Seconds()))),
			"ETag":                         `"` + r.PathValue("upload") + `"`,
		} {
			w.Header().Set(name, value)
		}
		if strings.Contains(r.Header.Get("Range"), ",") { // each range would be a request to the store
			r.Header.Del("Range")
		}
		http.ServeContent(unlessStalled{w}, r, "", time.Time{}, file)
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stalledAfter)) // for what is still buffered
	}))
}
