package billing

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
)

// A thing has one id, so that clients can cache by it, and any other text names nothing.
func FuzzAThingHasOneID(f *testing.F) {
	for _, text := range []string{"post_42", "post_042", "post_+1", "post_-1", "bill_7_dDE", "bill_7_dDE=", "bill_7_AA", "discrepancy_1_7_dDE", "茶_1", ""} {
		f.Add(text, int64(7))
	}
	f.Fuzz(func(t *testing.T, text string, row int64) {
		if parsed := ident.Post.Parse(text); parsed != 0 {
			require.Positive(t, parsed)
			require.Equal(t, text, ident.Post.Format(parsed))
		}
		if key := ParseKey(text); key != (Key{}) {
			require.NoError(t, CheckID("id", key.TradeID))
			require.Equal(t, text, key.GlobalID())
		}
		if key := ParseDiscrepancyKey(text); key != (DiscrepancyKey{}) {
			require.Contains(t, DiscrepancyKinds, key.Kind)
			require.Equal(t, text, key.GlobalID())
		}

		require.Equal(t, max(row, 0), ident.Post.Parse(ident.Post.Format(row)))
		require.Zero(t, ident.User.Parse(ident.Post.Format(row)))
		if key := (Key{row, text}); row > 0 && CheckID("id", text) == nil {
			require.Equal(t, key, ParseKey(key.GlobalID()))
			discrepancy := DiscrepancyKey{Key: key, Kind: DiscrepancyKinds[row%int64(len(DiscrepancyKinds))]}
			require.Equal(t, discrepancy, ParseDiscrepancyKey(discrepancy.GlobalID()))
		}
	})
}

func FuzzAnAmountIsExactOrRefused(f *testing.F) {
	for _, amount := range []string{"-12.50", "+0.001", "-0", "1e3", "1.", "10000000000000.00", "10000000000000.01", "9223372036854775808", "１"} {
		f.Add(amount, uint8(1))
	}
	currencies := []Currency{"JPY", "USD", "KWD", "CLF"}
	f.Fuzz(func(t *testing.T, amount string, which uint8) {
		c := currencies[int(which)%len(currencies)]
		minor, err := c.ParseAmount("gross", Decimal(amount))
		if err != nil {
			require.True(t, fault.Is(err, fault.CodeBadInput), err)
			return
		}
		require.LessOrEqual(t, max(minor, -minor), int64(MaxAmount))
		written, ok := new(big.Rat).SetString(amount)
		require.True(t, ok)
		shown, ok := new(big.Rat).SetString(string(c.Money(minor).Amount))
		require.True(t, ok)
		require.Equal(t, written.String(), shown.String())
		again, err := c.ParseAmount("gross", c.Money(minor).Amount)
		require.NoError(t, err)
		require.Equal(t, minor, again)
	})
}
