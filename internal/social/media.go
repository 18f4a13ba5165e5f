package social

import (
	"cmp"
	"errors"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/text"
)

const (
	MaxMedia   = 9
	maxAltText = 1000
	// MaxPictureBytes is lower than the limit of other uploads, since a picture is decoded in memory.
	MaxPictureBytes = 20 << 20
)

type MediaKind string

const (
	Image MediaKind = "IMAGE"
	Video MediaKind = "VIDEO"
	Audio MediaKind = "AUDIO"
)

// KindOfType takes a media type in lower case. It is empty for a file that is no media.
func KindOfType(mediaType string) MediaKind {
	family, _, _ := strings.Cut(mediaType, "/")
	return map[string]MediaKind{"image": Image, "video": Video, "audio": Audio}[family]
}

type UploadStatus string

const (
	UploadWaiting    UploadStatus = "WAITING"
	UploadProcessing UploadStatus = "PROCESSING"
	UploadReady      UploadStatus = "READY"
	UploadFailed     UploadStatus = "FAILED"
)

// Media is an upload, or a file kept elsewhere. An upload's links are made each time that it is shown.
type Media struct {
	Kind    MediaKind `json:"kind"`
	URL     string    `json:"url"`
	AltText *string   `json:"altText,omitempty"`
	Width   *int      `json:"width,omitempty"`
	Height  *int      `json:"height,omitempty"`

	UploadID     *string      `json:"uploadId,omitempty" bson:",omitempty"`
	UploadStatus UploadStatus `json:"status,omitempty" bson:",omitempty"`
	Blurhash     *string      `json:"blurhash,omitempty" bson:",omitempty"`
	ThumbnailURL *string      `json:"-" bson:"-"`
}

// MediaList is a post's media, as its row holds them.
type MediaList = []Media

func (m Media) IsUpload() bool       { return m.UploadID != nil }
func (m Media) Status() UploadStatus { return cmp.Or(m.UploadStatus, UploadReady) }
func (m Media) IsReady() bool        { return m.Status() == UploadReady }

// MediaPath starts the link of an upload. Its id and a token follow.
const MediaPath = "/media/"

var uploadLink = regexp.MustCompile(MediaPath + `(` + string(ident.Upload) + `_\d{19})/[\w-]+$`)

// UploadBehind returns the id in one of our own links, which a form that was filled from a post or a profile sends back.
func UploadBehind(link string) *string {
	if found := uploadLink.FindStringSubmatch(link); found != nil {
		return &found[1]
	}
	return nil
}

func (m Media) tidy() Media {
	if m.UploadID = cmp.Or(m.UploadID, UploadBehind(m.URL)); m.IsUpload() {
		m.URL = ""
	}
	return m
}

func (m Media) check() error {
	for _, side := range []*int{m.Width, m.Height} {
		if side != nil && (*side < 1 || *side > math.MaxInt32) {
			return fault.BadInput("media", "the width and height of media must be positive")
		}
	}
	if err := text.Check("altText", lo.FromPtr(m.AltText), maxAltText); err != nil || m.IsUpload() {
		return err
	}
	if m.URL == "" {
		return fault.BadInput("media", "media needs an http or https URL, or an uploadId")
	}
	return text.CheckURL("media", m.URL)
}

// Hosts are those that media and avatars may be kept at. Each may start with "*.". Without any, all are allowed.
type Hosts []string

var hostPattern = regexp.MustCompile(`^(\*\.)?[a-z0-9][a-z0-9.-]*$`)

// UnmarshalText reads hosts that are separated by commas. The word none allows only uploads, since no host has that name.
func (h *Hosts) UnmarshalText(list []byte) error {
	*h = strings.Fields(strings.ToLower(strings.ReplaceAll(string(list), ",", " ")))
	if slices.ContainsFunc(*h, func(host string) bool { return !hostPattern.MatchString(host) }) {
		return errors.New("each entry must be a host, such as cdn.example.com or *.example.com")
	}
	return nil
}

// Check takes a valid URL.
func (h Hosts) Check(field, link string) error {
	parsed, _ := url.Parse(link)
	host := strings.ToLower(parsed.Hostname())
	if len(h) == 0 || slices.ContainsFunc(h, func(allowed string) bool {
		return host == allowed && host != "none" || allowed[0] == '*' && strings.HasSuffix(host, allowed[1:])
	}) {
		return nil
	}
	return fault.BadInput(field, "this site does not take %s from that host: upload the file instead", field)
}
