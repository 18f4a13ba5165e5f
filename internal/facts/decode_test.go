package facts

import (
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/social/rule"
)

// encodeRow has pgx write a row of some types, as PostgreSQL sends it.
func encodeRow(t *testing.T, oids []uint32, values ...any) []byte {
	row := pgtype.NewCompositeBinaryBuilder(pgtype.NewMap(), nil)
	for i, oid := range oids {
		row.AppendValue(oid, values[i])
	}
	encoded, err := row.Finish()
	require.NoError(t, err)
	return encoded
}

func decodeRow[T any](encoded []byte) (row T) {
	decoderOf(reflect.TypeFor[T]())(encoded, 0, reflect.ValueOf(&row).Elem())
	return row
}

func TestARowIsReadFieldByField(t *testing.T) {
	type row struct {
		Small   int
		Big     *int64
		Flag    bool
		Text    string
		Time    time.Time
		Instant rule.Instant
		Texts   []string
		JSON    []int
	}
	oids := []uint32{pgtype.Int4OID, pgtype.Int8OID, pgtype.BoolOID, pgtype.TextOID, pgtype.TimestamptzOID, pgtype.TimestamptzOID, pgtype.TextArrayOID, pgtype.JSONBOID}
	big, before2000 := int64(-1<<62), time.UnixMicro(123)

	require.Equal(t, row{-7, &big, true, "数", before2000, 123, []string{"a", ""}, []int{1}},
		decodeRow[row](encodeRow(t, oids, -7, big, true, "数", before2000, before2000, []string{"a", ""}, "[1]")))
	require.Equal(t, row{Instant: rule.Never}, decodeRow[row](encodeRow(t, oids, nil, nil, nil, nil, nil, nil, nil, nil)), "nulls")
	earliest := pgtype.Timestamptz{InfinityModifier: pgtype.NegativeInfinity, Valid: true}
	require.Equal(t, row{Instant: rule.Always}, decodeRow[row](encodeRow(t, oids, 0, nil, false, "", nil, earliest, []string{}, "[]")), "empty values")
}

func TestARowOfOtherFieldsIsRefused(t *testing.T) {
	require.PanicsWithValue(t, "a row of 1 fields is no struct { A bool; B bool }", func() {
		decodeRow[struct{ A, B bool }](encodeRow(t, []uint32{pgtype.BoolOID}, true))
	})
}
