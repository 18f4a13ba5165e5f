// Package resolvers joins the schema to the readers and writers, a file for each
// topic. A resolver converts its arguments, makes its calls and returns.
package resolvers

import (
	"github.com/refract/refract/graph"
	"github.com/refract/refract/readers"
	"github.com/refract/refract/readers/bills"
	"github.com/refract/refract/writers"
	"github.com/refract/refract/writers/ledger"
	"github.com/refract/refract/writers/notify"
)

// Readers is the read path.
type Readers struct {
	Gate      *readers.Gate
	Feeds     readers.Feeds
	Search    readers.Search
	Inbox     *readers.Inbox
	Favorites *readers.Favorites
	Merchants *bills.Merchants
	Bills     *bills.Bills
}

// Writers is the write path.
type Writers struct {
	People    writers.People
	Relations writers.Relations
	Posts     writers.Posts
	Reactions writers.Reactions
	Favorites writers.Favorites
	Inboxes   notify.Inboxes
	Merchants ledger.Merchants
	Bills     ledger.Bills
}

// Root is what gqlgen executes the schema on.
type Root struct {
	read  Readers
	write Writers
}

func New(read Readers, write Writers) *Root { return &Root{read, write} }

type (
	query        struct{ *Root }
	mutation     struct{ *Root }
	subscription struct{ *Root }
)

func (r *Root) Query() graph.QueryResolver               { return query{r} }
func (r *Root) Mutation() graph.MutationResolver         { return mutation{r} }
func (r *Root) Subscription() graph.SubscriptionResolver { return subscription{r} }
