package projections_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	product "github.com/refract/refract/app"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections"
)

type note struct{ Text string }

// notesIn projects the test's table of notes. A note without text is deleted.
func notesIn(stores projections.Stores, table docstore.Table) projections.Projection[int64] {
	return projections.Projection[int64]{
		Table: table, Topics: []event.Topic{event.Posts}, Affected: projections.ByAggregate(ident.Post), KeysOf: projections.ByID(ident.Post.Parse),
		Scan: func(ctx context.Context, after int64, limit int) ([]int64, error) {
			rows, _ := stores.Main.Query(ctx, `SELECT id FROM notes WHERE id > $1 ORDER BY id LIMIT $2`, after, limit)
			return pgx.CollectRows(rows, pgx.RowTo[int64])
		},
		Build: func(ctx context.Context, ids []int64, put projections.Put) error {
			rows, _ := stores.Main.Query(ctx, `SELECT id, version, text FROM notes WHERE id = ANY ($1)`, ids)
			docs, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (doc docstore.Doc, err error) {
				var id int64
				var text string
				err = row.Scan(&id, &doc.Version, &text)
				doc.ID, doc.Body = ident.Post.Format(id), lo.Ternary[any](text == "", nil, note{text})
				return doc, err
			})
			if err != nil {
				return err
			}
			return put(docs)
		},
	}
}

func TestTheEngineKeepsATableEqualToPostgreSQL(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	ctx, stores := t.Context(), app.Stores().Stores
	require.NoError(t, product.Migrate(ctx, app.Settings))
	app.Exec(`CREATE TABLE notes AS SELECT n::bigint AS id, 1::bigint AS version, 'first' AS text FROM generate_series(1, 501) n`)
	table := stores.Mongo.Collection(docstore.Layout{Name: "notes", Shape: 1})
	engine := projections.Engine{Stores: stores, AuditLimit: 1000, Projections: []projections.Runner{notesIn(stores, table)}}
	var running sync.WaitGroup
	running.Go(func() { engine.Run(ctx) })
	t.Cleanup(running.Wait)

	write := func(version int64, text string) apptest.Message {
		app.Exec(`UPDATE notes SET version = $1, text = $2 WHERE id = 1`, version, text)
		return apptest.Message{Topic: event.Posts, Key: "post_1", Value: string(lo.Must(json.Marshal(event.Posts.New(event.PostUpdated, "post_1", version))))}
	}
	deliver := func(messages ...apptest.Message) {
		app.Publish(messages...)
		app.Eventually("the events are handled", func() bool {
			return stores.Kafka.Await(ctx, 0, nil, projections.Consumers(lo.Must(engine.Copies(ctx)))...) == nil
		})
	}
	// expect reads the note that changes, and one in a backfill's second slice.
	expect := func(step string, texts ...string) {
		t.Helper()
		var notes []note
		app.Eventually("the table is ready after "+step, func() (ready bool) {
			_, err := engine.Follower()(ctx)
			require.NoError(t, err)
			notes, ready, _ = docstore.Get[note](ctx, table, "post_1", "post_501")
			return ready
		})
		require.ElementsMatch(t, texts, xslices.Map(notes, func(n note) string { return n.Text }), step)
	}

	expect("the first backfill", "first", "first")
	second, third := write(2, "second"), write(3, "third")
	deliver(third, second)
	expect("events in reverse", "third", "first")
	deliver(second, second, third)
	expect("repeated events", "third", "first")
	deliver(write(2, "second"))
	expect("a build from an outdated read", "third", "first")
	deliver(write(4, ""))
	deliver(write(3, "third"))
	expect("a delete, and then a build from an outdated read", "first")

	write(5, "without an event")
	require.Equal(t, "notes_g2", lo.Must(engine.Rebuild(ctx, "notes", 0, progress.Silent)))
	expect("a rebuild", "without an event", "first")
	deliver(write(6, "in both generations"))
	expect("an event for the new generation", "in both generations", "first")
	require.Equal(t, "notes_g1", lo.Must(engine.Rollback(ctx, "notes", progress.Silent)))
	expect("a rollback", "in both generations", "first")
	app.Wipe("mongo")
	expect("a wipe", "in both generations", "first")
}
