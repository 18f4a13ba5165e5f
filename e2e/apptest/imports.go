package apptest

import (
	"net/http"
	"path/filepath"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"gocloud.dev/blob"
)

const (
	CreateUpload = `mutation($bytes: Int!, $name: String) { createUpload(contentType: "text/csv", bytes: $bytes, name: $name) { uploadId url } }`
	CreateImport = `mutation($input: StatementImportInput!, $key: String) { createStatementImport(input: $input, idempotencyKey: $key) { id } }`
	UndoImport   = `mutation($id: ID!) { undoStatementImport(id: $id) { id } }`
	ImportQuery  = `query($id: ID!) { node(id: $id) { ... on StatementImport {
		id status fileNames progress { stage share } rowsRead rowsWritten rowsUnchanged rowsRejected problems notes completeDays
		totals { net { amount currency } } createdBy { id } undoneAt undoneBy { id } } } }`
)

// Put sends an upload's content, without a token.
func (a *App) Put(url, content string) Reply {
	return a.Anonymous().At(url).Raw(http.MethodPut, "", content)
}

// Upload stores a file of some lines, and returns its id.
func (p *Person) Upload(name string, lines ...string) string {
	p.t.Helper()
	content := strings.Join(lines, "\n") + "\n"
	upload := p.Do(CreateUpload, V{"bytes": len(content), "name": name})
	require.Equal(p.t, http.StatusNoContent, p.app.Put(upload.Get("url").Str, content).Status)
	return upload.Get("uploadId").Str
}

// Import brings in an upload, and returns the import once it has ended.
func (m *Merchant) Import(side, upload string, fields ...V) gjson.Result {
	m.Owner.t.Helper()
	input := lo.Assign(V{"merchantId": m.ID, "side": side, "uploadIds": []string{upload}}, lo.Assign(fields...))
	return m.AwaitImport(m.Owner.Do(CreateImport, V{"input": input}).Get("id").Str)
}

// Undo waits for the undo to end.
func (m *Merchant) Undo(imported gjson.Result) gjson.Result {
	m.Owner.t.Helper()
	return m.AwaitImport(m.Owner.Do(UndoImport, V{"id": imported.Get("id").Str}).Get("id").Str)
}

func (m *Merchant) AwaitImport(id string) (ended gjson.Result) {
	m.Owner.t.Helper()
	m.Owner.app.Eventually("the import ends", func() bool {
		ended = m.Owner.Do(ImportQuery, V{"id": id})
		return ended.Get("status").Str != "RUNNING"
	})
	return ended
}

// StoredFiles lists a folder of the blob store.
func (a *App) StoredFiles(folder string) []string {
	a.T.Helper()
	bucket, err := blob.OpenBucket(a.T.Context(), lo.Ternary(filepath.IsAbs(a.Settings.FilesURL), "file://", "")+a.Settings.FilesURL)
	require.NoError(a.T, err)
	defer func() { _ = bucket.Close() }()
	prefix := a.Settings.Namespace + "/"
	var found []*blob.ListObject
	a.Eventually("no file goes while the folder is listed", func() bool {
		found, _, err = bucket.ListPage(a.T.Context(), blob.FirstPageToken, 1000, &blob.ListOptions{Prefix: prefix + folder})
		return err == nil
	})
	return xslices.Map(found, func(file *blob.ListObject) string { return strings.TrimPrefix(file.Key, prefix) })
}
