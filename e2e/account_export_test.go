package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/store/files"
)

// unzipped follows a link without a token, and returns each file's content.
func unzipped(t *testing.T, url string) map[string]string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, cmp.Or(err, response.Body.Close()))
	require.Equal(t, "application/zip", response.Header.Get("Content-Type"), "%s", body)
	archive, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	require.NoError(t, err)
	return lo.SliceToMap(archive.File, func(file *zip.File) (string, string) {
		return file.Name, string(lo.Must(fs.ReadFile(archive, file.Name)))
	})
}

func TestAnExportHoldsAllThatAPersonStoredAndNobodyElsesText(t *testing.T) {
	service := startPushService(t)
	deployment := apptest.Start(t, service.allowed())
	ana := deployment.SignUp("ana")
	const theirs = "xyzzy"
	other, third := deployment.SignUp(theirs), deployment.SignUp(theirs+"2")
	club, post := other.CreateCommunity(theirs, false), other.Post("@ana "+theirs)
	ana.Join(club)
	other.Invite(other.CreateCommunity(theirs+"2", true), ana, true)
	ana.Follow(other)
	other.Follow(ana)
	ana.PostMany(200, `many "quoted" 数据`)
	reply, own := ana.Reply(post, "before"), ana.Post("in the club", V{"communityId": club})
	ana.Edit(reply, V{"text": "after"})
	ana.Like(post)
	ana.Repost(post)
	ana.View(post)
	ana.SaveTo(ana.NewFolder("folder"), post)
	ana.Mute(third)
	ana.Block(third)
	ana.MuteWord("durian", true)
	ana.MuteThread(own, true)
	ana.Report(post, "SPAM", "my comment")
	mine := ana.CreateCommunity("mine", false)
	ana.Ban(mine, third, true)
	ana.Invite(mine, other, true)
	other.Resolve(other.Report(own, "SPAM", theirs), "TAKE_DOWN", theirs)
	ana.OpenShop("UTC")
	ana.Prefer("LIKE", V{"push": false})
	service.subscribe(ana)
	deployment.Admin().Suspend(ana, true)
	deployment.CatchUp()

	content := unzipped(t, ana.Export())
	for name, file := range content {
		require.NotContains(t, file, theirs, name)
		if name != "README.txt" {
			require.True(t, gjson.Valid(file), name)
			require.NotEmpty(t, gjson.Parse(file).Array(), name)
			require.Contains(t, content["README.txt"], name)
		}
	}
	require.Equal(t, []string{"202", `many "quoted" 数据 0`, "after", post}, apptest.Strings("[#,0.text,200.text,200.parentId]", gjson.Parse(content["posts.json"])))

	// A new table that refers to a person must join the export, or this list.
	require.ElementsMatch(t, strings.Fields(`posts likes reposts favorites favorite_folders visits follows blocks mutes muted_words muted_threads community_members
		community_invitations notifications merchant_members pins notification_preferences push_devices uploads `+` erasures idempotency_keys inboxes favorite_lists community_openings suspended_subjects account_exports
		pushes statement_imports closed_periods`),
		deployment.Texts(`SELECT DISTINCT conrelid::regclass::text FROM pg_constraint WHERE confrelid = 'users'::regclass`))
}

// checkTheLifeOfAnExport is for any kind of blob store.
func checkTheLifeOfAnExport(t *testing.T, deployment *apptest.App) {
	ana, ben := deployment.SignUp("ana"), deployment.SignUp("ben")
	deployment.StopWorkers()
	const create = `mutation { createAccountExport { id status url } }`
	running := ana.Do(create)
	require.JSONEq(t, `["RUNNING", null]`, running.Get("[status,url]").Raw)
	require.Equal(t, running.Raw, ana.Do(create).Raw)
	require.False(t, ben.Do(`query($id: ID!) { node(id: $id) { id } }`, V{"id": running.Get("id").Str}).IsObject())
	deployment.StartWorkers()
	first := ana.Export()
	require.Contains(t, unzipped(t, first)["profile.json"], `"handle":"ana"`)
	shortLived := ana.At(deployment.Serve(apptest.Option{"EXPORT_TTL": "1ns"})).Do(`{ accountExport { url } }`).Get("url").Str
	require.Equal(t, http.StatusNotFound, deployment.Status(shortLived))

	second := ana.Export()
	require.Equal(t, http.StatusNotFound, deployment.Status(first), "it was replaced")
	ben.Export()
	require.NoError(t, deployment.Stores().Files.Write(t.Context(), files.OfExport(7), "text/plain", func(io.Writer) error { return nil }))
	require.ErrorIs(t, deployment.Stores().Files.Write(t.Context(), "exports/half", "text/plain", func(file io.Writer) error {
		lo.Must(file.Write(make([]byte, 6<<20)))
		return io.ErrUnexpectedEOF
	}), io.ErrUnexpectedEOF)
	require.NotContains(t, deployment.StoredFiles(files.Exports), "exports/half")
	ana.DeleteAccount()
	require.Equal(t, http.StatusNotFound, deployment.Status(second))
	deployment.Eventually("ana's files are gone", func() bool { return len(deployment.StoredFiles(files.Exports)) == 2 })
	deployment.RunNow("remove_stray_files")
	deployment.Eventually("the file without a row is gone", func() bool { return len(deployment.StoredFiles(files.Exports)) == 1 })
	require.Contains(t, unzipped(t, ben.Do(`{ accountExport { url } }`).Get("url").Str), "profile.json")
	deployment.Exec(`UPDATE account_exports SET expires_at = now()`)
	require.False(t, ben.Do(`{ accountExport { id } }`).IsObject())
	deployment.RunNow("expire_rows")
	deployment.Eventually("the expired file is gone", func() bool { return len(deployment.StoredFiles(files.Exports)) == 0 })
}

func TestAnExportInAFolderGoesWithItsAccountOrItsTime(t *testing.T) {
	checkTheLifeOfAnExport(t, apptest.Start(t))
}

func TestWithoutABlobStoreOnlyExportsAreRefused(t *testing.T) {
	deployment := apptest.Start(t, apptest.Option{"FILES_URL": ""})
	ana := deployment.SignUp("ana")
	ana.Post("hello")
	require.Contains(t, ana.Try(change(`createAccountExport`)).Message(), "REFRACT_FILES_URL")
	ana.At(deployment.Serve(apptest.Option{"FILES_URL": t.TempDir()})).Do(change(`createAccountExport`))
	deployment.Eventually("a worker without one gives up", func() bool { return ana.Do(`{ accountExport { status } }`).Get("status").Str == "FAILED" })
}
