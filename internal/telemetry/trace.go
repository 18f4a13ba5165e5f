// Package telemetry follows one piece of work: its trace id and the round trips that it makes. It also declares metrics.
package telemetry

import (
	"context"
	"crypto/rand"
	"encoding/hex"
)

type traceKey struct{}

// StartTrace gives the context a new trace id, in the W3C format.
func StartTrace(ctx context.Context) context.Context {
	var id [16]byte
	rand.Read(id[:])
	return context.WithValue(ctx, traceKey{}, hex.EncodeToString(id[:]))
}

// TraceID is empty outside a trace.
func TraceID(ctx context.Context) string {
	id, _ := ctx.Value(traceKey{}).(string)
	return id
}
