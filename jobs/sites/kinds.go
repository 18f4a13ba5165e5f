package sites

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers"
	"github.com/refract/refract/writers/txn"
)

// kind is a type of record.
type kind struct {
	name string
	// ids is empty for a tie, which has no key.
	ids   ident.Kind
	terms terms
	batch int
	read  func(line []byte, hosts social.Hosts) (record, error)
	write func(context.Context, *txn.Tx, []*entry) error
	// check, if there is one, refuses what write would, without writing.
	check func(context.Context, pg.Conn, []*entry) error
}

// terms names the fields on which all lines of one record must agree, and the fields that say which record a line is of.
type terms struct {
	fields string
	of     []string
}

func (k kind) isTie() bool { return k.ids == "" }

// kindsOf lists them in the order in which they are written. Blocks and members come before any post, so none is ever shown to the wrong people.
// A batch holds its people's locks, so those that are written one by one are small.
func kindsOf(w writers.Importer) []kind {
	const few, many = 100, 1000
	byKey := []string{"key"}
	return []kind{
		{person, ident.User, terms{"subject or isPrivate", byKey}, many, readPerson, onRows(w.People), onRows(w.CheckPeople)},
		{community, ident.Community, terms{"slug, owner or isPrivate", byKey}, few, readCommunity, onRows(w.Communities), onRows(w.CheckCommunities)},
		{block, "", terms{}, few, tieReader("target", person), onRows(w.Blocks), nil},
		{"mute", "", terms{}, few, tieReader("target", person), onRows(w.Mutes), nil},
		{"member", "", terms{"isPending or role", []string{"person", "community"}}, few, tieReader("community", community, "isPending", "role"), onRows(w.Members), nil},
		{follow, "", terms{"isPending", []string{"person", "target"}}, many, tieReader("target", person, "isPending"), onRows(w.Follows), nil},
		{post, ident.Post, terms{"author, parent, community, visibility or status", byKey}, many, readPost, onRows(w.Posts), nil},
		{"like", "", terms{}, many, tieReader("post", post), onRows(w.Likes), nil},
		{"repost", "", terms{}, many, tieReader("post", post), onRows(w.Reposts), nil},
		{"favorite", "", terms{}, many, tieReader("post", post), onRows(w.Favorites), nil},
	}
}

func onRows[Conn, Row any](use func(context.Context, Conn, []Row) error) func(context.Context, Conn, []*entry) error {
	return func(ctx context.Context, conn Conn, entries []*entry) error {
		return use(ctx, conn, xslices.Map(entries, func(e *entry) Row { return e.row.(Row) }))
	}
}
