package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/loop"
)

const burstConnections = 3000

// burstWork leaves nothing that the judge knows of: a draft shows to nobody else.
var burstWork = []string{
	`{ feed(kind: FOR_YOU) { edges { node { text } } } }`,
	`{ searchPosts(query: "hello") { edges { node { text } } } }`,
	`mutation { createPost(input: {text: "burst", draft: true}) { post { id } } }`,
}

// burst floods both servers as one client, while the people go on. Each request must be answered or refused as overloaded, and each server must stay ready.
func (w *world) burst(ctx context.Context, meanwhile func() error) error {
	flooder, err := w.signUp(ctx, "flooder")
	if err != nil {
		return err
	}
	patient := &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: burstConnections}}
	defer patient.CloseIdleConnections()
	var over atomic.Bool
	var served, refused atomic.Int64
	flood, flooding := errgroup.WithContext(ctx)
	for n := range burstConnections {
		flood.Go(func() error {
			for !over.Load() && flooding.Err() == nil {
				request, err := flooder.request(ctx, w.cluster.servers[n%2], burstWork[n%len(burstWork)], nil)
				if err != nil {
					return err
				}
				wait, err := sendInBurst(patient, request)
				if err != nil {
					return err
				}
				if served.Add(1); wait > 0 {
					refused.Add(1)
					loop.Pause(ctx, wait)
				}
			}
			return nil
		})
	}
	flood.Go(func() (err error) {
		for n := 0; err == nil && !over.Load() && loop.Pause(flooding, time.Second); n++ {
			err = requireReady(ctx, w.cluster.servers[n%2])
		}
		return err
	})
	err = meanwhile()
	over.Store(true)
	err = cmp.Or(err, flood.Wait())
	fmt.Printf("The burst sent %d requests, and %d were refused as overloaded.\n", served.Load(), refused.Load())
	if err == nil && refused.Load() == 0 {
		return errors.New("the burst was too small to overload the servers")
	}
	return err
}

// sendInBurst returns how long to wait after a refusal.
func sendInBurst(client *http.Client, request *http.Request) (wait time.Duration, err error) {
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	body, err := io.ReadAll(response.Body)
	failure := gjson.GetBytes(body, "errors.0")
	if err = cmp.Or(err, response.Body.Close()); err == nil && failure.Exists() && !strings.Contains(failure.Get("message").Str, "overloaded") {
		err = fmt.Errorf("a request of the burst failed: %s", failure.Raw)
	}
	return time.Duration(failure.Get("extensions.retryAfterMs").Int()) * time.Millisecond, err
}

func requireReady(ctx context.Context, server *process) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+server.Listen.Addr()+"/readyz", nil)
	if err != nil {
		return err
	}
	answer, err := fetch(request)
	if err == nil && string(answer) != "ok\n" {
		return fmt.Errorf("under load, /readyz says %s", answer)
	}
	return err
}
