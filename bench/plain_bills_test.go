package bench

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
)

// plainInserts times batches of the consumer's size, into both databases at once, with the rows made beforehand. It then removes them.
func (l billLoad) plainInserts(records []*kgo.Record) (took time.Duration, cpuSeconds float64) {
	ctx := l.b.Context()
	routes, err := l.stores.Shards.Reload(ctx)
	require.NoError(l.b, err)
	batches, merchants := map[*pg.DB][][]any{}, map[billing.MerchantID]bool{}
	for some := range slices.Chunk(records, billBatch) {
		rows := map[*pg.DB][][]any{}
		for _, record := range some {
			b, err := billing.DecodeBill(record.Value)
			require.NoError(l.b, err)
			home := routes.OfClaim(shard.ClaimOf(b))
			database, err := routes.Database(home)
			require.NoError(l.b, err)
			merchants[b.MerchantID] = true
			rows[database] = append(rows[database], []any{
				home, b.Revision, b.MerchantID, b.Gross, b.Fee, b.TradeTime(), b.TradeID, b.OrderID, string(b.Kind), string(b.Status), string(b.Currency),
				b.Counterparty, b.Description, b.Counterparty, b.Description,
			})
		}
		for database, rows := range rows {
			batches[database] = append(batches[database], columnsOf(rows))
		}
	}
	var inserts errgroup.Group
	insertAll := func() {
		for database, batches := range batches {
			inserts.Go(func() (err error) {
				for i := 0; i < len(batches) && err == nil; i++ {
					_, err = database.Exec(ctx, `INSERT INTO bills SELECT unnest($1::int[]), unnest($2::int[]), unnest($3::bigint[]), unnest($4::bigint[]),
						unnest($5::bigint[]), unnest($6::timestamptz[]), unnest($7::text[]), unnest($8::text[]), unnest($9::text[]), unnest($10::text[]),
						unnest($11::text[]), unnest($12::text[]), unnest($13::text[]), unnest($14::text[]), unnest($15::text[])`, batches[i]...)
				}
				return err
			})
		}
		require.NoError(l.b, inserts.Wait())
	}
	cpuSeconds = sum(cpuDuring(l.b, l.roles(), func() { took = timed(insertAll) }))
	for database := range batches {
		_, err := database.Exec(ctx, "DELETE FROM bills WHERE merchant_id = ANY ($1)", slices.Collect(maps.Keys(merchants)))
		require.NoError(l.b, err)
		l.exec(database.Name(), "VACUUM bills") // or autovacuum would do it during Refract's turn
	}
	return took, cpuSeconds
}

func columnsOf(rows [][]any) (columns []any) {
	for i := range rows[0] {
		columns = append(columns, xslices.Map(rows, func(row []any) any { return row[i] }))
	}
	return columns
}

func (l billLoad) search(method, path string, body []byte) gjson.Result {
	request, err := http.NewRequestWithContext(l.b.Context(), method, l.settings.SearchURL+"/"+path, bytes.NewReader(body))
	require.NoError(l.b, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := web.Do(request)
	require.NoError(l.b, err)
	reply, err := io.ReadAll(response.Body)
	require.NoError(l.b, cmp.Or(err, response.Body.Close()))
	require.Less(l.b, response.StatusCode, http.StatusMultipleChoices, "%s", reply)
	return gjson.ParseBytes(reply)
}

// copyOfIndex makes an empty index with the mappings and the settings of Refract's.
func (l billLoad) copyOfIndex() (name string) {
	name = "plain-" + l.settings.Namespace
	ours := l.search(http.MethodGet, l.settings.Namespace+"-bills_g*", nil).Get("*")
	l.search(http.MethodPut, name, []byte(ours.Get(`{mappings,"settings":settings.index.{analysis,sort,number_of_shards,refresh_interval}}`).Raw))
	return name
}

// plainBulks indexes bills in bulks of the projection's size, with the bodies made beforehand.
func (l billLoad) plainBulks(index string, records []*kgo.Record) (cpuSeconds float64) {
	var bodies [][]byte
	for some := range slices.Chunk(records, 500) {
		var body bytes.Buffer
		for _, record := range some {
			b, err := billing.DecodeBill(record.Value)
			require.NoError(l.b, err)
			fmt.Fprintf(&body, `{"index":{"_id":%q,"routing":%q}}`+"\n", b.GlobalID(), record.Key)
			require.NoError(l.b, json.NewEncoder(&body).Encode(struct {
				billing.Bill
				Counterparty string `json:"counterpartyFolded"`
				Description  string `json:"descriptionFolded"`
			}{b, text.Fold(b.Counterparty), text.Fold(b.Description)}))
		}
		bodies = append(bodies, body.Bytes())
	}
	return sum(cpuDuring(l.b, l.roles(), func() {
		for _, body := range bodies {
			require.Equal(l.b, "false", l.search(http.MethodPost, index+"/_bulk?filter_path=errors", body).Get("errors").Raw)
		}
		l.awaitIndexes()
	}))
}

// awaitIndexes returns when all that was indexed is searchable and merged, so that neither side pays for the other's.
func (l billLoad) awaitIndexes() {
	l.search(http.MethodPost, "_refresh", nil)
	require.Eventually(l.b, func() bool {
		return l.search(http.MethodGet, "_stats/merge", nil).Get("_all.total.merges.current").Int() == 0
	}, time.Hour, 200*time.Millisecond)
}

func (d *deployment) awaitWindows() {
	for _, database := range d.stores.Shards.Databases {
		require.Eventually(d.b, func() (done bool) {
			return database.QueryRow(d.b.Context(), "SELECT NOT EXISTS (SELECT FROM reconciliations WHERE due_at IS NOT NULL)").Scan(&done) == nil && done
		}, time.Hour, 200*time.Millisecond)
	}
}
