//go:build cluster

package e2e

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/store/files"
)

func TestClusterKeepsExportsAndMediaInS3(t *testing.T) {
	// The client takes these from the environment alone. With them it asks no metadata service.
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_EC2_METADATA_DISABLED": "true"} {
		require.NoError(t, os.Setenv(name, value))
	}
	dir, ports := t.TempDir(), map[string]string{}
	args := []string{"server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=32", "-volume.max=20", "-s3.port.iceberg=0"}
	var reserved []net.Listener
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{part + ".port", part + ".port.grpc"} {
			listener := lo.Must(net.Listen("tcp", "127.0.0.1:0"))
			reserved, ports[flag] = append(reserved, listener), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
			args = append(args, "-"+flag+"="+ports[flag])
		}
	}
	deployment := apptest.Provide(t, apptest.Migrated, apptest.Option{
		"FILES_URL": "s3://refract?region=local&use_path_style=true&endpoint=http://127.0.0.1:" + ports["s3.port"],
	})
	for _, listener := range reserved {
		require.NoError(t, listener.Close())
	}
	require.Error(t, deployment.Stores().Files.Ping(t.Context()), "nothing listens yet")
	weed := exec.CommandContext(t.Context(), "weed", args...)
	weed.Dir = dir
	require.NoError(t, weed.Start())
	t.Cleanup(func() { _ = weed.Wait() })
	deployment.Eventually("the bucket takes a file", func() bool {
		response, err := http.Post("http://127.0.0.1:"+ports["filer.port"]+"/buckets/refract/", "", nil)
		return err == nil && response.Body.Close() == nil &&
			deployment.Stores().Files.Write(t.Context(), "probe", "text/plain", func(file io.Writer) error { return lo.T2(file.Write([]byte("x"))).B }) == nil
	})
	require.NoError(t, deployment.Stores().Files.Ping(t.Context()))
	misnamed := lo.Must(files.Open(t.Context(), strings.Replace(deployment.Settings.FilesURL, "refract", "missing", 1), "any", time.Minute))
	defer misnamed.Close()
	require.ErrorContains(t, misnamed.Ping(t.Context()), "NoSuchBucket")

	require.NoError(t, app.Migrate(t.Context(), deployment.Settings))
	deployment.URL = deployment.Serve()
	checkTheLifeOfAnExport(t, deployment)
	checkTheLifeOfMedia(t, deployment)
}
