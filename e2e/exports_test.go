package e2e

import (
	"encoding/csv"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/progress"
)

func parseExport(t *testing.T, file string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(file, "\uFEFF"))).ReadAll()
	require.NoError(t, err)
	return rows
}

func column(rows [][]string, name string) []string {
	return xslices.Map(rows[1:], func(row []string) string { return row[slices.Index(rows[0], name)] })
}

func TestALinkLastsOnlyWhileItsMakerMayExport(t *testing.T) {
	app := apptest.Start(t)
	mei, fin, eve := app.SignUp("mei"), app.SignUp("fin"), app.SignUp("eve")
	shop := mei.OpenShop("UTC")
	shop.SetMember(fin, "FINANCE")
	link := fin.Do(apptest.CreateExport, V{"id": shop.ID}).Get("url").Str
	require.Equal(t, http.StatusOK, app.Status(link))
	require.Len(t, parseExport(t, shop.Export()), 1, "without bills, the file is its header")
	require.Equal(t, http.StatusNotFound, app.Status(link[:len(link)-2]))
	require.Equal(t, "NOT_FOUND", eve.Try(apptest.CreateExport, V{"id": shop.ID}).Code())
	require.Equal(t, "BAD_USER_INPUT", fin.Try(apptest.CreateExport, V{"id": shop.ID, "filter": V{"minGross": "1"}}).Code())

	shop.SetMember(fin, "VIEWER")
	require.Equal(t, http.StatusNotFound, app.Status(link))
	require.Equal(t, "FORBIDDEN", fin.Try(apptest.CreateExport, V{"id": shop.ID}).Code())
	shop.SetMember(fin, "FINANCE")
	app.Exec(`UPDATE users SET status = 'SUSPENDED' WHERE handle = 'fin'`)
	require.Equal(t, http.StatusNotFound, app.Status(link))
	app.Exec(`UPDATE users SET status = 'ACTIVE' WHERE handle = 'fin'`)
	require.Equal(t, http.StatusOK, app.Status(link))
	mei.Do(`mutation($id: ID!, $user: ID!) { removeMerchantMember(merchantId: $id, userId: $user) { merchant { id } } }`, V{"id": shop.ID, "user": fin.ID})
	require.Equal(t, http.StatusNotFound, app.Status(link))

	app.Settings.ExportTTL, app.Settings.PublicURL = time.Millisecond, app.URL
	mei.URL = app.Serve()
	brief := mei.Do(apptest.CreateExport, V{"id": shop.ID}).Get("url").Str
	require.True(t, strings.HasPrefix(brief, app.URL+"/exports/"), brief)
	app.Eventually("the link has expired", func() bool { return app.Status(brief) == http.StatusNotFound })
}

func TestAnExportIsWholeOrFails(t *testing.T) {
	app, shop := startWithShop(t)
	// The first slice is larger than a socket's buffers, so the server is still in it while the test acts.
	bills := shop.Bulk("t", 4100, func(int) V { return V{"description": strings.Repeat("茶", 1000)} })
	app.Send(event.BillIngest, bills...)
	app.Settle("ingest_bills")
	app.StopWorkers()
	link := shop.Owner.Do(apptest.CreateExport, V{"id": shop.ID}).Get("url").Str
	downloadAround := func(halfway func()) (string, error) {
		response, err := http.Get(link)
		require.NoError(t, err)
		defer func() { _ = response.Body.Close() }()
		require.Equal(t, http.StatusOK, response.StatusCode)
		halfway()
		file, err := io.ReadAll(response.Body)
		return string(file), err
	}

	file, err := downloadAround(func() {
		_, err := app.Mover(progress.Silent).Move(t.Context(), shop.Shard(time.May), app.Elsewhere(shop.Shard(time.May)))
		require.NoError(t, err)
	})
	require.NoError(t, err)
	require.Equal(t, tradeIDs(bills), column(parseExport(t, file), "trade_id"))

	_, err = downloadAround(func() { app.Stop(shop.Database(time.May)) })
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.Equal(t, http.StatusServiceUnavailable, app.Status(link))
}
