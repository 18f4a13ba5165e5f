package server

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path"
	"time"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/memory"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/resolvers"
)

// stalledAfter is how long a client may stop reading a download, or sending an upload.
const stalledAfter = time.Minute

// withLinks makes links use the public URL, or else the request's host.
func (s *server) withLinks(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme := "http://"
		if r.TLS != nil {
			scheme = "https://"
		}
		next.ServeHTTP(w, r.WithContext(gate.WithBaseURL(r.Context(), cmp.Or(s.PublicURL, scheme+r.Host))))
	})
}

// Download streams the file that a link's token names. It calls begin before the first byte, and an error after that means a cut-off file.
type Download func(ctx context.Context, token string, begin func(name string) io.Writer) error

var contentTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", ".zip": "application/zip",
}

func (s *server) downloads(write Download) http.Handler {
	return s.public(resolvers.ExportsPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.download(w, r, write) }))
}

// download costs as much as the costliest query, since a link can be followed again and again.
func (s *server) download(w http.ResponseWriter, r *http.Request, write Download) {
	if !r.ProtoAtLeast(1, 1) {
		http.Error(w, "an export needs HTTP/1.1, since HTTP/1.0 cannot tell a cut-off file from a whole one", http.StatusHTTPVersionNotSupported)
		return
	}
	ctx, begun := r.Context(), false
	if err := s.charge(ctx, s.MaxCost); err != nil {
		refuse(w, r, http.StatusTooManyRequests, err)
		return
	}
	defer memory.Stream()()
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Time{})
	defer func() { _ = control.SetWriteDeadline(time.Now().Add(stalledAfter)) }() // for the last chunk
	err := write(ctx, r.PathValue("token"), func(name string) io.Writer {
		begun = true
		w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
		w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
		return unlessStalled{w}
	})
	switch {
	case err == nil:
	case begun:
		slog.WarnContext(ctx, "an export was cut off", "error", err)
		panic(http.ErrAbortHandler) // drops the connection without the last chunk, which every client reports
	default:
		refuse(w, r, statusOf(err), err)
	}
}

// statusOf is for the routes that are not GraphQL.
func statusOf(err error) int {
	for code, status := range map[fault.Code]int{
		fault.CodeBadInput: http.StatusBadRequest, fault.CodeForbidden: http.StatusForbidden, fault.CodeNotFound: http.StatusNotFound,
		fault.CodeConflict: http.StatusConflict, fault.CodeRateLimited: http.StatusTooManyRequests, fault.CodeUnavailable: http.StatusServiceUnavailable,
	} {
		if fault.Is(err, code) {
			return status
		}
	}
	return http.StatusInternalServerError
}

type unlessStalled struct{ http.ResponseWriter }

func (w unlessStalled) Write(data []byte) (int, error) {
	control := http.NewResponseController(w.ResponseWriter)
	if err := control.SetWriteDeadline(time.Now().Add(stalledAfter)); err != nil {
		return 0, err
	}
	// A narrow filter can take longer than that to find the next bill, or the end.
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	return w.ResponseWriter.Write(data)
}
