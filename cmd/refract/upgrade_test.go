package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/page"
)

var newRelease = flag.String("record", "", "record this release under a name in testdata/releases")

// A recording is what a release left beside its dumps: the messages that its broker still held, and its answers once it had handled them.
type recording struct {
	Messages []apptest.Message
	Answers  []recordedAnswer
	// Pictures has the digest of some posts' first file, and Site the lines that were imported from another site.
	Pictures map[string]string
	Site     []string
}

func filesOf(deployment *apptest.App) string {
	return filepath.Join(deployment.Settings.FilesURL, deployment.Settings.Namespace)
}

func pictureDigest(deployment *apptest.App, post string) string {
	reply, content := deployment.Fetch(deployment.Anonymous().Media(post).Get("0.url").Str)
	require.Equal(deployment.T, http.StatusOK, reply.Status)
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

func (r recording) importSite(t *testing.T, deployment *apptest.App) []string {
	site := oldSite{deployment, t, t.TempDir()}
	return site.imported(site.lines(r.Site...))
}

type recordedAnswer struct {
	Caller, Query string
	Answer        json.RawMessage
}

// Clients store cursors too, so every release seals them with one secret.
var sameSeal = apptest.Option{"SEAL_SECRET": someSecret}

func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	if *newRelease != "" {
		recordRelease(t, filepath.Join("testdata", "releases", *newRelease))
		return
	}
	t.Parallel()
	releases, err := filepath.Glob("testdata/releases/*")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, folder := range releases {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			var recorded recording
			require.NoError(t, json.Unmarshal([]byte(read(filepath.Join(folder, "recording.json"))), &recorded))
			require.NotEmpty(t, recorded.Answers)
			deployment := apptest.Provide(t, restored(folder), sameSeal)
			variables := deployment.Environment()
			if recorded.Pictures != nil {
				require.NoError(t, os.CopyFS(filesOf(deployment), os.DirFS(filepath.Join(folder, "files"))))
			}

			succeed(t, variables, "migrate")
			deployment.StartWorkers()
			deployment.Publish(recorded.Messages...)
			succeed(t, variables, "rebuild", "all")
			deployment.CloseWindows()
			deployment.CatchUp()

			deployment.URL = deployment.Serve()
			for _, want := range recorded.Answers {
				assert.JSONEq(t, string(want.Answer), deployment.Caller(want.Caller).Try(want.Query).Raw, want.Query)
			}
			for post, digest := range recorded.Pictures {
				assert.Equal(t, digest, pictureDigest(deployment, post))
			}
			if recorded.Site != nil {
				assert.Equal(t, []string{"person 0 1", "post 0 1"}, recorded.importSite(t, deployment))
			}
			require.Zero(t, deployment.Number(`SELECT count(*) FROM dead_letters`))
		})
	}
}

func TestPostsFromBeforeTheUpgradeKeepTheirAudience(t *testing.T) {
	deployment := apptest.Provide(t, restored("testdata/releases/2026-12"), sameSeal)
	// In that release's demo data, post_3 is ben's with replies by wei and ana, and post_31 is ben's in wei's community.
	deployment.Exec(`UPDATE posts SET visibility = 'FOLLOWERS' WHERE id = 3; UPDATE communities SET is_private = true`)
	revision := deployment.Number(`SELECT revision FROM inboxes WHERE user_id = 1`)
	succeed(t, deployment.Environment(), "migrate")
	deployment.URL = deployment.Serve()
	ana, anyone := deployment.Caller("ana"), deployment.Anonymous()
	reply := ana.Do(`{ post(id: "post_3") { replies { edges { node { ... on Post { id } } } } } }`).Get("replies.edges.0.node.id").Str
	require.NotEmpty(t, reply)

	deployment.Caller("ben").Do(`mutation { updatePost(input: {id: "post_3", visibility: PUBLIC}) { __typename } }`)
	deployment.Caller("wei").Do(`mutation { updateCommunity(input: {id: "community_1", isPrivate: false}) { __typename } }`)
	require.Equal(t, []bool{true, false, false}, []bool{anyone.Sees("post_3"), anyone.Sees(reply), anyone.Sees("post_31")})
	require.Equal(t, []bool{true, true}, []bool{ana.Sees(reply), ana.Sees("post_31")})

	// That release's delta cursors were bare revisions.
	stream := ana.Subscribe(page.NewSealer(someSecret).Scope("inbox changes", 1).Seal(revision))
	ana.Do(`mutation { markAllNotificationsRead { __typename } }`)
	require.Equal(t, "READ", stream.Next().Get("kind").Str)
}

func dumpOf(folder, database string) string { return filepath.Join(folder, database+".sql.gz") }

func restored(folder string) testenv.Schema {
	restore := func(ctx context.Context, database, url string) error {
		dump, err := gzip.NewReader(bytes.NewReader([]byte(read(dumpOf(folder, database)))))
		if err != nil {
			return err
		}
		return apptest.RunPostgresTool(ctx, dump, io.Discard, "psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", url)
	}
	return testenv.Schema{
		Fingerprint: fmt.Sprintf("%x", sha256.Sum256([]byte(read(dumpOf(folder, "postgres"))))),
		Main:        func(ctx context.Context, url string) error { return restore(ctx, "postgres", url) },
		Bills:       func(context.Context, string) error { return nil },
		Prepare: func(ctx context.Context, url string, n int) error {
			return restore(ctx, fmt.Sprint("bills-", n+1), url)
		},
	}
}

func TestWhatTheFirstReleaseImportedWronglyIsCorrectedByTheSameFile(t *testing.T) {
	deployment := apptest.Provide(t, restored("testdata/releases/2026-12"), sameSeal)
	// These are the rows that it made of the files below: without the coupon, with the refund pending, and in the merchant's zone.
	require.Equal(t, 3, deployment.InBillDatabases(`INSERT INTO bills SELECT b.shard, revision, 1, gross, fee, at::timestamptz, id, '', kind, status, currency, '', '', '', ''
		FROM (SELECT shard FROM bills WHERE merchant_id = 1 LIMIT 1) b, (VALUES
			(1, 10000, 54, '2025-03-04 09:00+08', '4201', 'PAYMENT', 'SUCCEEDED', 'CNY'), (0, -500, 0, '2025-03-04 10:00+08', '5001', 'REFUND', 'PENDING', 'CNY'),
			(1, 1000, 59, '2025-03-04 20:00+08', 'txn_1', 'PAYMENT', 'SUCCEEDED', 'USD')) v (revision, gross, fee, at, id, kind, status, currency)`))
	// It also treated WeChat's statement as covering every trade of the day, and so reported Stripe's bill as lacking a trade.
	deployment.InBillDatabases(`UPDATE trade_coverage SET covered = covered + '{[2025-03-04 00:00+08, 2025-03-05 00:00+08)}' WHERE merchant_id = 1`)
	variables := deployment.Environment()
	succeed(t, variables, "migrate")
	wechat := file(t, "交易时间,微信订单号,交易状态,货币种类,应结订单金额,微信退款单号,退款金额,退款状态,手续费,订单金额,申请退款金额",
		"`2025-03-04 09:00:00,`4201,`SUCCESS,`CNY,`90.00,`0,`0.00,`,`0.54000,`100.00,`0.00", "`2025-03-04 10:00:00,`4201,`REFUND,`CNY,`0.00,`5001,`5.00,`PROCESSING,`0.00000,`0.00,`5.00",
		"总交易单数,应结订单总金额,手续费总金额", "`2,`90.00,`0.54")
	stripe := file(t, "balance_transaction_id,created,currency,gross,fee,reporting_category", "txn_1,2025-03-04 20:00:00,usd,10.00,0.59,charge")
	run := func(args ...string) result {
		return launch(t, variables, append(args, "--merchant", "merchant_1")...).wait(t)
	}
	reconcile := []string{"reconcile", "--from", "2025-03-04", "--to", "2025-03-06"}
	require.Contains(t, run(reconcile...).stderr, "3 discrepancies are open")

	require.Contains(t, run("import", "bills", wechat).stdout, "2 written, 0 unchanged, 0 rejected")
	require.Contains(t, run("import", "bills", wechat).stdout, "0 written, 2 unchanged")
	run("import", "trades", wechat)
	require.Regexp(t, `^[^\n]*1 window is incomplete.*covers bills of: no provider PAYMENT USD\n$`, strings.ReplaceAll(strings.TrimSpace(run(reconcile...).stderr), "\n", " ")+"\n")
	require.Contains(t, run("import", "bills", stripe, "--time-zone", "America/New_York").stderr, "--correct")
	require.Contains(t, run("import", "bills", stripe, "--time-zone", "America/New_York", "--correct").stdout, "1 written")
	run("import", "trades", stripe, "--time-zone", "America/New_York")
	require.Contains(t, succeed(t, variables, append(reconcile, "--merchant", "merchant_1")...), "0 mismatched, 0 incomplete")

	deployment.URL = deployment.Serve()
	rows := deployment.Caller("mei").Do(`{ merchant(id: "merchant_1") { billSummary(from: "2025-03-04", to: "2025-03-05") { rows { date net { amount } } } } }`)
	require.JSONEq(t, `[["2025-03-04", "89.46"], ["2025-03-04", "-5.00"], ["2025-03-05", "9.41"]]`, rows.Get("billSummary.rows.#.[date,net.amount]").Raw)
}
