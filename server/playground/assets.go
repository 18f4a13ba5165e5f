package playground

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

func embedded(name string) []byte {
	content, err := files.ReadFile(name)
	if err != nil {
		panic(err) // the files were fixed when the binary was built
	}
	return content
}

func plain(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, name) }
}

// compressed serves a gzip file as it is, and unpacks it only for a client that cannot.
func compressed(name, contentType string) http.HandlerFunc {
	content := embedded(name)
	version := fmt.Sprintf(`"%x"`, sha256.Sum256(content))
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Add("Vary", "Accept-Encoding")
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("ETag", version)
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
			return
		}
		unpacked, err := gzip.NewReader(bytes.NewReader(content))
		if err != nil {
			http.Error(w, "the bundle is damaged", http.StatusInternalServerError)
			return
		}
		_, _ = io.Copy(w, unpacked)
	}
}
