package sites

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refract/refract/internal/auth"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/writers"
)

const person, community, post, block, follow = "person", "community", "post", "block", "follow"

// record is one line, read and checked by itself.
type record struct {
	// identity is its key, or for a tie the keys of both ends.
	identity []key
	// terms decide whose it is and who sees it. An ordinary tie has none.
	terms []key
	// names must each be the only one in the files.
	names      []name
	references []reference
	row        interface{ Outcome() *writers.Imported }
}

type name struct{ field, value string }

// reference is a key of another record, and the place for that one's id.
type reference struct {
	field, kind string
	key         key
	into        *int64
}

// refer adds a reference, unless it was left out.
func (r *record) refer(field, kind string, to key, into *int64) {
	if to != "" {
		r.references = append(r.references, reference{field, kind, to, into})
	}
}

func flag(isSet bool) key { return lo.Ternary[key](isSet, "true", "") }

func required[T ~string](field string, value T) error {
	if value == "" {
		return fmt.Errorf("%s is missing", field)
	}
	return nil
}

func readPerson(line []byte, hosts social.Hosts) (record, error) {
	var in struct {
		Type, Subject, Handle, DisplayName, Bio string
		Key                                     key
		AvatarURL                               *string
		IsPrivate                               bool
		Attributes                              any
		CreatedAt                               moment
	}
	if err := decode(line, &in); err != nil {
		return record{}, err
	}
	attributes, err := attributesOf(in.Attributes)
	row := &writers.ImportedPerson{Subject: in.Subject, CreatedAt: in.CreatedAt.orNow(), Profile: social.Profile{
		Handle: in.Handle, DisplayName: in.DisplayName, Bio: in.Bio, AvatarURL: text.UnlessBlank(in.AvatarURL), IsPrivate: in.IsPrivate, Attributes: attributes,
	}}
	err = cmp.Or(err, required("key", in.Key), required("subject", in.Subject), text.Check("subject", in.Subject, maxKey), row.Check())
	if len(in.Subject) > auth.MaxSubject {
		err = fmt.Errorf("a token's subject is at most %d bytes", auth.MaxSubject)
	}
	if err == nil && row.AvatarURL != nil {
		err = hosts.Check("avatarUrl", *row.AvatarURL)
	}
	names := []name{{"subject", in.Subject}, {"handle", social.FoldHandle(in.Handle)}}
	return record{identity: []key{in.Key}, terms: []key{key(in.Subject), flag(in.IsPrivate)}, names: names, row: row}, err
}

func readCommunity(line []byte, _ social.Hosts) (record, error) {
	var in struct {
		social.Community
		Type       string
		Key, Owner key
	}
	err := decode(line, &in)
	row := &writers.ImportedCommunity{Community: in.Community}
	slug := strings.ToLower(in.Slug)
	r := record{identity: []key{in.Key}, terms: []key{key(slug), in.Owner, flag(in.IsPrivate)}, names: []name{{"slug", slug}}, row: row}
	r.refer("owner", person, in.Owner, &row.Owner)
	return r, cmp.Or(err, required("key", in.Key), required("owner", in.Owner), row.Check())
}

type postLine struct {
	Type, Text                             string
	Key, Author, Parent, Quoted, Community key
	Visibility, Status, ReplyPolicy        *string
	ContentWarning                         *string
	Attributes                             any
	PublishedAt, EditedAt                  moment
	Media                                  []struct {
		Kind, AltText *string
		URL           string
		Width, Height *int
	}
}

func readPost(line []byte, hosts social.Hosts) (record, error) {
	var in postLine
	if err := decode(line, &in); err != nil {
		return record{}, err
	}
	row := &writers.ImportedPost{PublishedAt: in.PublishedAt.orNow(), EditedAt: lo.Ternary(in.EditedAt.isGiven(), new(time.Time(in.EditedAt)), nil)}
	var problems [4]error
	row.Content, problems[0] = in.content(hosts)
	row.Visibility, problems[1] = oneOf("visibility", in.Visibility, social.Public, social.Followers, social.InCommunity, social.Private)
	row.Status, problems[2] = oneOf("status", cmp.Or(in.Status, new(string(social.Published))), social.Published, social.Draft, social.Trashed)
	row.ReplyPolicy, problems[3] = oneOf("replyPolicy", in.ReplyPolicy, social.RepliesByEveryone, social.RepliesByFollowers, social.RepliesByFollowed, social.RepliesByMentioned, social.RepliesByNobody)
	audience := cmp.Or(row.Visibility, social.DefaultVisibility(in.Community != ""))
	r := record{identity: []key{in.Key}, terms: []key{in.Author, in.Parent, in.Community, key(audience), key(row.Status)}, row: row}
	r.refer("author", person, in.Author, &row.Author)
	r.refer("parent", post, in.Parent, &row.Parent)
	r.refer("quoted", post, in.Quoted, &row.Quoted)
	r.refer("community", community, in.Community, &row.Community)
	return r, cmp.Or(required("key", in.Key), required("author", in.Author), cmp.Or(problems[:]...), in.checkPlace(row))
}

func (in postLine) content(hosts social.Hosts) (c social.Content, err error) {
	c = social.Content{Text: in.Text, ContentWarning: in.ContentWarning}
	c.Attributes, err = attributesOf(in.Attributes)
	for _, m := range in.Media {
		kind, unknown := oneOf("the kind of media", new(lo.FromPtr(m.Kind)), social.Image, social.Video, social.Audio)
		c.Media, err = append(c.Media, social.Media{Kind: kind, URL: m.URL, AltText: m.AltText, Width: m.Width, Height: m.Height}), cmp.Or(err, unknown)
	}
	if err = cmp.Or(err, c.Check()); err != nil {
		return c, err
	}
	if c = c.Tidy(); slices.ContainsFunc(c.Media, social.Media.IsUpload) { // which would be served with fresh links, whoever uploaded it
		return c, errors.New("its media links to an upload of a Refract site, whose links expire")
	}
	return c, cmp.Or(xslices.Map(c.Media, func(m social.Media) error { return hosts.Check("media", m.URL) })...)
}

func (in postLine) checkPlace(row *writers.ImportedPost) error {
	switch {
	case !in.PublishedAt.isGiven() && row.Status != social.Draft:
		return errors.New("publishedAt is missing")
	case in.Parent != "" && (in.Quoted != "" || row.ReplyPolicy != "" || row.Status == social.Draft):
		return errors.New("a reply quotes nothing, has no reply policy, and is no draft")
	case in.Parent == "" && row.Visibility != "" && (row.Visibility == social.InCommunity) != (in.Community != ""):
		return errors.New("a post is COMMUNITY if it has a community, and only then")
	}
	return nil
}

// tieReader reads what a person has done about a target, which the field of that name holds. Some ties take isPending, and one a role.
func tieReader(field, kind string, extras ...string) func([]byte, social.Hosts) (record, error) {
	return func(line []byte, _ social.Hosts) (record, error) {
		var in struct {
			Type                            string
			Person, Target, Community, Post key
			At                              moment
			IsPending                       bool
			Role                            *string
		}
		if err := decode(line, &in); err != nil {
			return record{}, err
		}
		given := map[string]key{"target": in.Target, "community": in.Community, "post": in.Post, "isPending": flag(in.IsPending), "role": key(lo.FromPtr(in.Role))}
		for other, value := range given {
			if value != "" && other != field && !slices.Contains(extras, other) {
				return record{}, fmt.Errorf("unknown field %q", other)
			}
		}
		role, err := oneOf("role", in.Role, social.Owner, social.Moderator, social.Member)
		row := &writers.ImportedTie{At: in.At.orNow(), IsPending: in.IsPending, Role: cmp.Or(role, social.Member)}
		r := record{identity: []key{in.Person, given[field]}, row: row}
		if row.IsPending || row.Role != social.Member {
			r.terms = []key{flag(row.IsPending), key(row.Role)}
		}
		r.refer("person", person, in.Person, &row.Person)
		r.refer(field, kind, given[field], &row.Target)
		return r, cmp.Or(required("person", in.Person), required(field, given[field]), err, lo.Ternary(kind == person && in.Person == in.Target, errors.New("the two are the same person"), nil))
	}
}
