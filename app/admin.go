package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/refract/refract/server"
)

// serveAdmin answers on the admin address, if there is one, until stop is called.
func serveAdmin(ctx context.Context, address string) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%sADMIN_LISTEN: %w", Prefix, err)
	}
	slog.InfoContext(ctx, "serving metrics", "address", listener.Addr().String())
	admin, stopped := &http.Server{Handler: server.Admin(), ReadHeaderTimeout: 10 * time.Second}, make(chan struct{})
	go func() {
		defer close(stopped)
		_ = admin.Serve(listener) // it ends when it is closed
	}()
	return func() {
		_ = admin.Close()
		<-stopped
	}, nil
}
