package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/ident"
)

func TestIDsCannotBeCountedOrGuessed(t *testing.T) {
	app := apptest.Start(t)
	ids := map[ident.Kind][]int64{}
	for i := range 12 {
		person := app.SignUp(fmt.Sprint("person", i))
		post := person.Post("hello")
		for _, id := range []string{
			person.ID, post, person.CreateCommunity(fmt.Sprint("club", i), false), person.NewFolder("later"),
			person.Do(`mutation { createMerchant(input: {name: "Shop"}) { merchant { id } } }`).Get("merchant.id").Str,
			person.Do(`mutation($id: ID!) { addFavorite(postId: $id) { favorite { id } } }`, V{"id": post}).Get("favorite.id").Str,
		} {
			kind, _ := ident.Split(id)
			ids[kind] = append(ids[kind], kind.Parse(id))
		}
	}
	for kind, drawn := range ids {
		require.False(t, slices.IsSorted(drawn), "%s ids tell their order", kind)
		require.Greater(t, slices.Max(drawn)-slices.Min(drawn), int64(1)<<32, kind)
	}
	guesses := xslices.Map(lo.RangeFrom[int64](1, 100), ident.User.Format)
	require.Empty(t, apptest.Strings("#.id", app.Anonymous().Do(`query($ids: [ID!]!) { nodes(ids: $ids) { id } }`, V{"ids": guesses})))
}
