// Package resolvers joins the schema to the readers and writers, a file for each
// topic. A resolver converts its arguments, makes its calls and returns.
package resolvers

import (
	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/jobs/imports"
	"github.com/refract/refract/jobs/push"
	"github.com/refract/refract/jobs/reconcile"
	"github.com/refract/refract/readers/archive"
	"github.com/refract/refract/readers/bills"
	"github.com/refract/refract/readers/favorites"
	"github.com/refract/refract/readers/feed"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/inbox"
	"github.com/refract/refract/readers/lists"
	"github.com/refract/refract/readers/media"
	"github.com/refract/refract/readers/moderation"
	"github.com/refract/refract/readers/search"
	"github.com/refract/refract/writers"
	billwriter "github.com/refract/refract/writers/bills"
	"github.com/refract/refract/writers/notify"
)

// Readers is the read path.
type Readers struct {
	Gate          *gate.Gate
	People        *lists.People
	Communities   *lists.Communities
	Threads       *lists.Threads
	Versions      lists.Versions
	Reactions     *lists.Reactions
	Profiles      *lists.Profiles
	Uploads       media.Uploads
	Feeds         feed.Feeds
	ForYou        feed.ForYou
	Search        search.Search
	Inbox         *inbox.Inbox
	Favorites     *favorites.Favorites
	Desk          *moderation.Desk
	Archives      archive.Exports
	Merchants     *bills.Merchants
	Bills         *bills.Bills
	Exports       bills.Exports
	Windows       *bills.Windows
	Discrepancies *bills.Discrepancies
	Periods       bills.Periods
	Imports       *bills.Imports
}

// Writers is the write path.
type Writers struct {
	People      writers.People
	Relations   writers.Relations
	Communities writers.Communities
	Posts       writers.Posts
	Reactions   writers.Reactions
	Favorites   writers.Favorites
	History     writers.History
	Moderation  writers.Moderation
	Terms       *writers.Terms
	Mutes       writers.Mutes
	Inboxes     notify.Inboxes
	Merchants   billwriter.Merchants
	Bills       billwriter.Bills
	Reconciler  reconcile.Reconciler
	Uploads     writers.Uploads
	Importer    imports.Importer
	Devices     push.Devices
}

// Schema is what gqlgen executes operations on.
type Schema struct {
	read  Readers
	write Writers
}

func New(read Readers, write Writers) *Schema { return &Schema{read, write} }

type (
	query        struct{ *Schema }
	mutation     struct{ *Schema }
	subscription struct{ *Schema }
)

func (r *Schema) Query() graph.QueryResolver               { return query{r} }
func (r *Schema) Mutation() graph.MutationResolver         { return mutation{r} }
func (r *Schema) Subscription() graph.SubscriptionResolver { return subscription{r} }

// stillThere is NOT_FOUND if another request has removed or hidden what a mutation has just written.
func stillThere[T any](found *T, err error, thing string) error {
	if err == nil && found == nil {
		return fault.NotFound("", thing)
	}
	return err
}
