package reshard

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reshard/db"
)

// table is one that belongs to shards. Its primary key is the shard, the merchant and these columns.
// Rows travel as JSON, so that one set of statements serves every table, whatever columns it gains.
type table struct {
	name string
	key  []string
}

var (
	bills    = table{"bills", []string{"trade_id"}}
	claims   = table{"trade_claims", []string{"trade_id"}}
	trades   = table{"trades", []string{"trade_id"}}
	rollups  = table{"rollups", []string{"trade_time", "provider", "currency", "kind", "payout_id", "available_by"}}
	versions = table{"bill_versions", []string{"trade_id", "version", "import_id"}}
	replaced = table{"replaced_trades", []string{"trade_id", "import_id"}}
	// A move's checkpoint is a place in this list, so it only grows at its end.
	tables = []table{
		bills, claims, trades, {"trade_coverage", []string{"provider", "kind", "import_id"}}, {"known_providers", []string{"provider", "currency"}},
		{"reconciliations", []string{"starts_at"}}, {"discrepancies", []string{"trade_id", "kind"}}, rollups, versions, replaced,
	}
)

// columns lists all but the shard.
func (t table) columns(ctx context.Context, conn pg.Conn) ([]string, error) {
	return db.New(conn).Columns(ctx, t.name)
}

// put upserts rows into the shard beside each. Of two with one key, the later wins.
func (t table) put(ctx context.Context, conn pg.Conn, mover int64, rows []json.RawMessage, shards []int) error {
	columns, err := t.columns(ctx, conn)
	if err != nil {
		return err
	}
	key := strings.Join(append([]string{"merchant_id"}, t.key...), ", ")
	_, err = conn.Exec(ctx, fmt.Sprintf(`
		INSERT INTO %[1]s (shard, %[2]s) SELECT DISTINCT ON (%[3]s) sent.target, %[2]s
		FROM unnest($1::jsonb[], $2::integer[]) WITH ORDINALITY AS sent (encoded, target, place), jsonb_populate_record(NULL::%[1]s, sent.encoded)
		WHERE (SELECT admit_mover($2, $3))
		ORDER BY %[3]s, sent.place DESC
		ON CONFLICT (shard, %[3]s) DO UPDATE SET (%[2]s) = (excluded.%[4]s)`,
		t.name, strings.Join(columns, ", "), key, strings.Join(columns, ", excluded.")), rows, shards, mover)
	return err
}

// rows is a table's rows in one shard: one merchant's, or with 0 everyone's.
type rows struct {
	table
	shard    int
	merchant billing.MerchantID
}

// position is the key of the last row of a slice, as a JSON object. Nil is the start.
type position = json.RawMessage

// slice works on the next rows after a position, so that no statement grows with the shard. The
// statement's parts can name them as slice. It returns how many there were, the last one's key, and the result.
func slice[T any](ctx context.Context, conn pg.Conn, r rows, after position, size int, also, result string) (count int, last position, value T, err error) {
	key, conditions := r.key, []string{fmt.Sprintf("shard = %d", r.shard)}
	if r.merchant == 0 {
		key = append([]string{"merchant_id"}, key...)
	} else {
		conditions = append(conditions, fmt.Sprintf("merchant_id = %d", r.merchant))
	}
	order, values := strings.Join(key, ", "), []any{}
	if after != nil {
		bounds := xslices.Map(key, func(column string) string {
			return fmt.Sprintf("(SELECT %s FROM jsonb_populate_record(NULL::%s, $1))", column, r.name)
		})
		conditions, values = append(conditions, fmt.Sprintf("(%s) > (%s)", order, strings.Join(bounds, ", "))), append(values, after)
	}
	err = conn.QueryRow(ctx, fmt.Sprintf(`
		WITH slice AS (SELECT ctid AS address, * FROM %s WHERE %s ORDER BY %s LIMIT %d) %s
		SELECT count(*), (SELECT to_jsonb(last) FROM (SELECT %[3]s FROM slice ORDER BY %[6]s DESC LIMIT 1) last), %[7]s FROM slice`,
		r.name, strings.Join(conditions, " AND "), order, size, also, strings.Join(key, " DESC, "), result), values...).Scan(&count, &last, &value)
	return count, last, value, err
}

// read returns the next rows. None means the end.
func (r rows) read(ctx context.Context, conn pg.Conn, after position) ([]json.RawMessage, position, error) {
	_, last, found, err := slice[[]json.RawMessage](ctx, conn, r, after, copySlice, "", "array_agg(to_jsonb(slice))")
	return found, last, err
}

// digest sums up rows, in any order and however they are spread.
type digest struct {
	count int64
	hash  int64
}

// addTo hashes the named columns of every row.
func (r rows) addTo(ctx context.Context, conn pg.Conn, sum *digest, columns []string, advance func(int)) error {
	hashes := fmt.Sprintf("coalesce(bit_xor(hash_record_extended(ROW(%s), 0)), 0)", strings.Join(columns, ", "))
	return r.walk(ctx, conn, "", hashes, func(count int, hash int64) {
		sum.count, sum.hash = sum.count+int64(count), sum.hash^hash
		advance(count)
	})
}

func (r rows) count(ctx context.Context, conn pg.Conn) (total int64, err error) {
	err = r.walk(ctx, conn, "", "0", func(count int, _ int64) { total += int64(count) })
	return total, err
}

func (r rows) remove(ctx context.Context, conn pg.Conn, mover int64, advance func(int)) error {
	removal := fmt.Sprintf(`, removed AS (
		DELETE FROM %s WHERE shard = %d AND ctid = ANY (ARRAY(SELECT address FROM slice)) AND (SELECT admit_mover(ARRAY[%[2]d], %d)))`, r.name, r.shard, mover)
	return r.walk(ctx, conn, removal, "0", func(count int, _ int64) { advance(count) })
}

func (r rows) walk(ctx context.Context, conn pg.Conn, also, result string, take func(count int, value int64)) error {
	for after := position(nil); ; {
		count, last, value, err := slice[int64](ctx, conn, r, after, walkSlice, also, result)
		if err != nil || count == 0 {
			return err
		}
		take(count, value)
		after = last
	}
}
