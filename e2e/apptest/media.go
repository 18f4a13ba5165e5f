package apptest

import (
	"cmp"
	"io"
	"net/http"
	"slices"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// UploadAs stores a file of a type, and returns its id.
func (p *Person) UploadAs(contentType string, content []byte) string {
	p.t.Helper()
	upload := p.Do(`mutation($type: String!, $bytes: Int!) { createUpload(contentType: $type, bytes: $bytes) { uploadId url } }`, V{"type": contentType, "bytes": len(content)})
	require.Equal(p.t, http.StatusNoContent, p.app.Put(upload.Get("url").Str, string(content)).Status)
	return upload.Get("uploadId").Str
}

// AwaitUpload returns its status and its problem once a worker has processed it.
func (p *Person) AwaitUpload(id string) (upload gjson.Result) {
	p.t.Helper()
	p.app.Eventually("the upload is processed", func() bool {
		upload = p.Do(`query($id: ID!) { upload(id: $id) { status problem } }`, V{"id": id})
		return upload.Get("status").Str != "PROCESSING"
	})
	return upload
}

// Media is null if the post is hidden.
func (c *Client) Media(post string) gjson.Result {
	c.t.Helper()
	return c.Do(`query($id: ID!) { post(id: $id) { media { kind url thumbnailUrl blurhash width height status uploadId } } }`, V{"id": post}).Get("media")
}

// Fetch follows a link without a token. The headers are pairs of a name and a value.
func (a *App) Fetch(url string, headers ...string) (Reply, []byte) {
	a.T.Helper()
	request := lo.Must(http.NewRequestWithContext(a.T.Context(), http.MethodGet, url, nil))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := client.Do(request)
	require.NoError(a.T, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(a.T, cmp.Or(err, response.Body.Close()))
	return Reply{Status: response.StatusCode, Header: response.Header}, body
}
