package devstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/bcrypt"
)

const elasticVersion = "8.19.0"

// Elastic publishes this build for testing: the core and security, without any analysis or script module. It does not run on the newest Java.
var elasticServer = installation{
	name:      "elasticsearch",
	packages:  []string{maven, "openjdk=21.0.10"},
	artifacts: []string{"org.elasticsearch.distribution.integ-test-zip:elasticsearch:" + elasticVersion + ":zip"},
	programs:  []string{"bin/java", elasticHome + "/lib/elasticsearch-" + elasticVersion + ".jar"},
}

const elasticHome = jarFolder + "/elasticsearch-" + elasticVersion

// InstallElasticsearch is Install for the engine that only some stacks ask for.
func InstallElasticsearch(ctx context.Context, progress io.Writer) (string, error) {
	return elasticServer.ensure(ctx, progress)
}

const elasticConfig = `path.logs: %q
action.destructive_requires_name: false
xpack.security.enabled: true
xpack.security.autoconfiguration.enabled: false
xpack.security.authc.anonymous.roles: indexes
`

// Refract gets the privileges that docs/security.md names, and none on the cluster. It gets them without an API
// key, since this build cannot make the index that keys are kept in. Only the stack's own ping signs in.
const elasticRoles = `indexes: {indices: [{names: ["*"], privileges: [read, write, manage]}]}`

func prepareElastic(in instance) error {
	hash, err := bcrypt.GenerateFromPassword([]byte(in.Password), bcrypt.MinCost)
	config := fmt.Appendf(searchSettings(in), elasticConfig, in.scratch("logs"))
	return errors.Join(
		err, os.Mkdir(in.scratch("logs"), 0o700), os.Mkdir(in.scratch("config"), 0o700),
		os.WriteFile(in.scratch("config", "elasticsearch.yml"), config, 0o600),
		os.WriteFile(in.scratch("config", "roles.yml"), []byte(elasticRoles), 0o600),
		os.WriteFile(in.scratch("config", "users"), append([]byte("stack:"), hash...), 0o600),
		os.WriteFile(in.scratch("config", "users_roles"), []byte("superuser:stack"), 0o600),
		os.WriteFile(in.scratch("config", "log4j2.properties"), []byte(searchLogging), 0o600),
		os.WriteFile(in.scratch("config", "jvm.options"), []byte(strings.Join(searchJava(in), "\n")), 0o600),
	)
}

// elasticCommand runs the launcher, which the server takes its settings from. The stock script would need bash.
func elasticCommand(in instance) command {
	in.Prefix = in.SearchPrefix
	home := filepath.Join(in.Prefix, elasticHome)
	cmd := in.java("-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.io.tmpdir="+in.scratch(),
		"-Dcli.name=server", "-Dcli.libs=lib/tools/server-cli",
		"-Des.distribution.type=tar", "-Des.path.home="+home, "-Des.path.conf="+in.scratch("config"),
		"-cp", filepath.Join(home, "lib", "*")+":"+filepath.Join(home, "lib", "cli-launcher", "*"), "org.elasticsearch.launcher.CliToolLauncher")
	cmd.Dir = home // where it looks for its tools
	return cmd
}
