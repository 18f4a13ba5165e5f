package devstack

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const maven = "maven=3.9.16"

// jarFolder, in a prefix, holds the artifacts: jars with all that they need, or the content of a zip.
const jarFolder = "jars"

const (
	project = `<project><modelVersion>4.0.0</modelVersion><groupId>refract</groupId><artifactId>jars</artifactId><version>1</version>
<dependencies>%s</dependencies></project>`
	dependency = `<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version><type>%s</type></dependency>`
)

// systemTrust are the places where Debian and Fedora keep the system's certificates for Java.
// conda-forge's Java knows only its own, and so would refuse a company's proxy or mirror.
var systemTrust = []string{"/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts"}

// fetchArtifacts runs the prefix's own Maven, which heeds the user's settings.xml and MAVEN_OPTS.
func fetchArtifacts(ctx context.Context, installer child, prefix string, artifacts []string) error {
	work := filepath.Join(prefix, "maven-work")
	if err := recreateDir(work); err != nil {
		return err
	}
	var dependencies []byte
	goal := "copy-dependencies"
	for _, artifact := range artifacts {
		parts := append(strings.Split(artifact, ":"), "jar")
		dependencies = fmt.Appendf(dependencies, dependency, parts[0], parts[1], parts[2], parts[3])
		if parts[3] == "zip" {
			goal = "unpack-dependencies"
		}
	}
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), fmt.Appendf(nil, project, dependencies), 0o600); err != nil {
		return err
	}
	options := os.Getenv("MAVEN_OPTS")
	for _, store := range systemTrust {
		if exists(store) {
			options = "-Djavax.net.ssl.trustStore=" + store + " " + options // the last one counts
		}
	}
	installer.name = "mvn"
	if err := installer.run(ctx, command{
		Argv: []string{
			filepath.Join(prefix, "bin", "mvn"), "--batch-mode", "--strict-checksums", "-Dmaven.repo.local=" + filepath.Join(work, "repository"),
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:" + goal, "-DoutputDirectory=" + filepath.Join(prefix, jarFolder),
		},
		Env: append(os.Environ(), "JAVA_HOME="+filepath.Join(prefix, "lib", "jvm"), "MAVEN_OPTS="+options),
		Dir: work,
	}); err != nil {
		return err
	}
	return os.RemoveAll(work)
}
