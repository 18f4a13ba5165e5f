// Package ident formats and parses the ids of the API and of events: a kind and a key, as in post_42.
package ident

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"strconv"
	"strings"
)

// Kind is the prefix that says what an id names.
type Kind string

const (
	User           Kind = "user"
	Post           Kind = "post"
	Placeholder    Kind = "unavailable"
	Notification   Kind = "notification"
	Badge          Kind = "badge"
	Favorite       Kind = "favorite"
	Folder         Kind = "folder"
	Visit          Kind = "visit"
	Community      Kind = "community"
	Report         Kind = "report"
	Action         Kind = "action"
	Export         Kind = "export"
	Download       Kind = "download"
	Upload         Kind = "upload"
	Import         Kind = "import"
	Merchant       Kind = "merchant"
	Bill           Kind = "bill"
	Reconciliation Kind = "reconciliation"
	Discrepancy    Kind = "discrepancy"
)

// Node is anything that has an id in the API.
type Node interface{ GlobalID() string }

// Join makes an id from a key of any shape.
func (k Kind) Join(key string) string { return string(k) + "_" + key }

// Split undoes Join.
func Split(id string) (Kind, string) {
	kind, key, _ := strings.Cut(id, "_")
	return Kind(kind), key
}

// Format makes the id of a row.
func (k Kind) Format(row int64) string { return k.Join(strconv.FormatInt(row, 10)) }

type chosenKey struct{}

// Choose makes the person, post, community or merchant created under ctx take this id, if it is free,
// instead of a random one. The demo uses it, so that the docs can quote its ids.
func Choose(ctx context.Context, row int64) context.Context {
	return context.WithValue(ctx, chosenKey{}, &row)
}

// Chosen is nil unless Choose was called.
func Chosen(ctx context.Context) *int64 {
	row, _ := ctx.Value(chosenKey{}).(*int64)
	return row
}

// Random is a new row's number, as the SQL function random_id makes one.
func Random() int64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // which never fails
	return int64(binary.BigEndian.Uint64(random[:])>>1) | 1<<62
}

// Parse returns the row that an id names. For anything but an id of this kind
// it returns 0, which no row has, so a malformed id behaves as an unknown one.
func (k Kind) Parse(id string) int64 {
	_, key := Split(id)
	row, err := strconv.ParseInt(key, 10, 64)
	if err != nil || row < 0 || k.Format(row) != id {
		return 0
	}
	return row
}

// ParseOptional is Parse for an argument that may be absent.
func (k Kind) ParseOptional(id *string) *int64 {
	if id == nil {
		return nil
	}
	return new(k.Parse(*id))
}
