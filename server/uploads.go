package server

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/refract/refract/resolvers"
)

// Upload stores the content that a link's token lets in. A length below 0 is unknown.
type Upload func(ctx context.Context, token string, length int64, content io.Reader) error

func (s *server) uploads() http.Handler {
	return s.public(resolvers.UploadsPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			w.Header().Set("Allow", http.MethodPut)
			http.Error(w, "an upload needs a PUT", http.StatusMethodNotAllowed)
			return
		}
		control := http.NewResponseController(w)
		_ = control.SetWriteDeadline(time.Time{})
		err := s.charge(r.Context(), s.MaxCost/10)
		if err == nil {
			err = s.Uploads(r.Context(), r.PathValue("token"), r.ContentLength, steadyReader{r.Body, control})
		}
		if _ = control.SetWriteDeadline(time.Now().Add(s.ClientTimeout)); err != nil {
			refuse(w, r, statusOf(err), err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}))
}

// steadyReader lets a body take as long as it keeps coming.
type steadyReader struct {
	io.Reader
	control *http.ResponseController
}

func (r steadyReader) Read(into []byte) (int, error) {
	if err := r.control.SetReadDeadline(time.Now().Add(stalledAfter)); err != nil {
		return 0, err
	}
	defer func() { _ = r.control.SetReadDeadline(time.Time{}) }() // the store may take its time
	return r.Reader.Read(into)
}
