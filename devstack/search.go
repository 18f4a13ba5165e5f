package devstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"github.com/samber/lo"
)

// Search is a kind of search engine.
type Search string

const (
	OpenSearch    Search = "opensearch"
	Elasticsearch Search = "elasticsearch"
)

// chooseSearch picks the engine whose data is in the folder, unless the other is wanted. Then it drops the data, which the workers rebuild.
func chooseSearch(wanted Search, data string) (Search, error) {
	held := lo.Ternary(exists(filepath.Join(data, "node.lock")), Elasticsearch, OpenSearch)
	if wanted == "" || wanted == held {
		return held, nil
	}
	return wanted, os.RemoveAll(data)
}

var search = server{
	name:    "search",
	derived: true,
	setting: "REFRACT_SEARCH_URL",
	value:   searchURL,
	prepare: prepareSearch,
	command: searchCommand,
	ping:    pingSearch,
	quit:    syscall.SIGTERM,
}

// searchModules are the only ones loaded, for a quicker start. The first two serve only indexes that release 2026-12 made.
var searchModules = []string{"analysis-common", "lang-painless", "mapper-extras", "reindex", "transport-netty4"}

const searchConfig = `cluster.name: refract
network.host: 127.0.0.1
http.port: %s
path.data: %q
# A nearly full disk would otherwise make every index read-only.
cluster.routing.allocation.disk.threshold_enabled: false
cluster.max_shards_per_node: 10000
`

const searchLogging = `appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
`

func searchSettings(in instance) []byte {
	config := fmt.Appendf(nil, searchConfig+"node.name: %s\n", in.port(), in.data(), in.name)
	if in.peerPort() == 0 {
		return append(config, "discovery.type: single-node\ntransport.port: 0\n"...)
	}
	managing := lo.Ternary(in.Search == Elasticsearch, "master", "cluster_manager")
	return fmt.Appendf(config, "transport.port: %d\nnode.roles: [%s]\ndiscovery.seed_hosts: [%q]\ncluster.initial_%s_nodes: [%s]\n",
		in.peerPort(), lo.Ternary(in.name == searchManager, managing, "data"), loopback(in.other(searchManager).peerPort()), managing, searchManager)
}

func searchURL(in instance) string { return "http://" + in.addr() }

func searchInstall(in instance, elem ...string) string {
	return filepath.Join(in.Prefix, "libexec", "opensearch", filepath.Join(elem...))
}

// prepareSearch makes the scratch folder a home for OpenSearch, which writes into its home and
// so cannot run from the shared installation.
func prepareSearch(in instance) error {
	var errs []error
	for _, dir := range []string{"config", "logs", "modules", "plugins"} {
		errs = append(errs, os.Mkdir(in.scratch(dir), 0o700))
	}
	for _, dir := range []string{"bin", "lib"} {
		errs = append(errs, os.Symlink(searchInstall(in, dir), in.scratch(dir)))
	}
	for _, module := range searchModules {
		errs = append(errs, os.Symlink(searchInstall(in, "modules", module), in.scratch("modules", module)))
	}
	return errors.Join(append(errs,
		os.WriteFile(in.scratch("config", "opensearch.yml"), searchSettings(in), 0o600),
		os.WriteFile(in.scratch("config", "log4j2.properties"), []byte(searchLogging), 0o600),
	)...)
}

// searchJava is how either engine's JVM runs.
func searchJava(in instance) []string {
	// Tests give up peak speed for a short start. The heap grows only if the data needs it to.
	compilers, heap := "-XX:TieredStopAtLevel=4", "-Xmx2g"
	if in.Disposable {
		compilers, heap = "-XX:TieredStopAtLevel=1", "-Xmx512m"
	}
	return []string{
		"-Xms512m", heap, "-XX:MaxDirectMemorySize=256m", "-XX:+ExitOnOutOfMemoryError", compilers, "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + in.scratch("logs"),
	}
}

// searchCommand runs Java directly: the stock script starts three other JVMs first.
func searchCommand(in instance) command {
	return in.java(append(searchJava(in),
		"-javaagent:"+searchInstall(in, "agent", "opensearch-agent.jar"),
		"--enable-native-access=ALL-UNNAMED",
		"-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-Djava.locale.providers=SPI,CLDR",
		"-Djna.nosys=true",
		"-Dio.netty.noUnsafe=true", "-Dio.netty.noKeySetOptimization=true",
		"-Dio.netty.recycler.maxCapacityPerThread=0", "-Dio.netty.allocator.numDirectArenas=0",
		"-Dlog4j.shutdownHookEnabled=false", "-Dlog4j2.disable.jmx=true",
		"-Dopensearch.path.home="+in.scratch(), "-Dopensearch.path.conf="+in.scratch("config"),
		"-Dopensearch.distribution.type=tar", "-Dopensearch.bundled_jdk=false",
		"-cp", searchInstall(in, "lib", "*"), "org.opensearch.bootstrap.OpenSearch")...)
}

// pingSearch waits for yellow, which means that every index's primary shards are open.
func pingSearch(ctx context.Context, in instance) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, searchURL(in)+"/_cluster/health?wait_for_status=yellow&timeout=1s", http.NoBody)
	if err != nil {
		return err
	}
	req.Close = true
	req.SetBasicAuth("stack", in.Password)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("its health check answers %s", res.Status)
	}
	return nil
}
