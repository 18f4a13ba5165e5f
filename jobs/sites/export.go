package sites

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/social"
)

type object = map[string]any

// exportParts turns each item of an account's export into a record. The ids of the exporting site are its keys.
var exportParts = []struct {
	file, kind string
	// fields has a path into the item for each field, or "me" for the account's id.
	fields map[string]string
}{
	{"profile.json", person, map[string]string{
		"key": "id", "subject": "tokenSubject", "handle": "handle", "displayName": "displayName", "bio": "bio", "avatarUrl": "avatarUrl",
		"isPrivate": "isPrivate", "attributes": "attributes", "createdAt": "createdAt",
	}},
	{"posts.json", post, map[string]string{
		"key": "id", "author": "me", "status": "status", "text": "text", "contentWarning": "contentWarning", "attributes": "attributes", "visibility": "visibility",
		"replyPolicy": "replyPolicy", "parent": "parentId", "quoted": "quotedPostId", "community": "communityId", "publishedAt": "publishedAt", "editedAt": "editedAt",
	}},
	{"blocks.json", block, map[string]string{"person": "me", "target": "userId", "at": "blockedAt"}},
	{"muted-people.json", "mute", map[string]string{"person": "me", "target": "userId", "at": "mutedAt"}},
	{"communities.json", "member", map[string]string{"person": "me", "community": "communityId", "at": "askedAt"}},
	{"following.json", follow, map[string]string{"person": "me", "target": "userId", "at": "askedAt"}},
	{"likes.json", "like", map[string]string{"person": "me", "post": "postId", "at": "likedAt"}},
	{"reposts.json", "repost", map[string]string{"person": "me", "post": "postId", "at": "repostedAt"}},
	{"favorites.json", "favorite", map[string]string{"person": "me", "post": "postId", "at": "savedAt"}},
}

var errUpload = errors.New("an uploaded file is left out: upload it again")

func readExport(path string, archive fs.FS, confirmFollow func(follower, followee key), visit visitor) error {
	var me string
	var isPrivate bool
	for _, part := range exportParts {
		at := Place{File: path + "/" + part.file, isOptional: part.kind != person}
		if err := eachItem(archive, part.file, func(item gjson.Result) error {
			at.Line++
			if part.kind == person {
				me, isPrivate = item.Get("id").Str, item.Get("isPrivate").Bool()
			}
			record := object{"type": part.kind}
			for field, from := range part.fields {
				if value := item.Get(from); from == "me" {
					record[field] = me
				} else if value.Type != gjson.Null {
					record[field] = json.RawMessage(value.Raw)
				}
			}
			lacksUpload, problem := complete(part.kind, record, item)
			if lacksUpload && problem == nil {
				if err := visit(Place{at.File, at.Line, true}, nil, errUpload); err != nil {
					return err
				}
			}
			return visit(at, lo.Must(json.Marshal(record)), problem)
		}); err != nil {
			return err
		}
	}
	return eachItem(archive, "followers.json", func(item gjson.Result) error {
		if isPrivate && item.Get("acceptedAt").Type != gjson.Null {
			confirmFollow(key(item.Get("userId").Str), key(me))
		}
		return nil
	})
}

// complete adds what takes more than a field's new name.
func complete(kind string, record object, item gjson.Result) (lacksUpload bool, problem error) {
	switch kind {
	case person:
		if lacksUpload = strings.HasPrefix(item.Get("avatarUrl").Str, "upload_"); lacksUpload {
			delete(record, "avatarUrl")
		}
		if item.Get("status").Str != string(social.Active) {
			problem = errors.New("the account was suspended")
		}
	case post:
		linked, uploaded := lo.FilterReject(item.Get("media").Array(), func(media gjson.Result, _ int) bool { return !media.Get("uploadId").Exists() })
		record["media"], lacksUpload = xslices.Map(linked, func(media gjson.Result) json.RawMessage { return json.RawMessage(media.Raw) }), len(uploaded) > 0
		if kept := item.Get("writtenFor").Str; kept != "" && record["parent"] != nil {
			record["visibility"] = kept
		}
		if item.Get("status").Str == string(social.Draft) {
			record["publishedAt"] = item.Get("createdAt").Str
		}
		if item.Get("isHidden").Bool() || item.Get("isTakenDown").Bool() {
			problem = errors.New("it was hidden or taken down")
		} else if item.Get("isWrittenInPrivate").Bool() {
			problem = errors.New("it was written for those whom a private community or account had admitted then")
		}
	case follow:
		record["isPending"] = item.Get("acceptedAt").Type == gjson.Null
	case "member":
		record["isPending"] = item.Get("joinedAt").Type == gjson.Null
	}
	return lacksUpload, problem
}

func eachItem(archive fs.FS, name string, visit func(gjson.Result) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("a zip must be an account's export, and its %s cannot be read: %w", name, err)
		}
	}()
	file, err := archive.Open(name)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	limited := &io.LimitedReader{R: file, N: maxLine}
	list := json.NewDecoder(limited)
	if _, err := list.Token(); err != nil {
		return err
	}
	for list.More() {
		var item json.RawMessage
		if err := list.Decode(&item); err != nil {
			return lo.Ternary(limited.N == 0, fmt.Errorf("an item is longer than %d bytes", maxLine), err)
		}
		limited.N = maxLine
		if err := visit(gjson.ParseBytes(item)); err != nil {
			return err
		}
	}
	_, err = list.Token()
	return err
}
