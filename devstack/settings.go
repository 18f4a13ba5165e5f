package devstack

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Settings returns the REFRACT_* variables that point the product at this stack.
func (s *Stack) Settings() map[string]string {
	settings := map[string]string{
		"REFRACT_TOKEN_SECRET": s.secrets.Token,
		"REFRACT_SEAL_SECRET":  s.secrets.Seal,
		"REFRACT_FILES_URL":    fileURL(filepath.Join(s.plan.Data, "files")),
	}
	for _, srv := range servers {
		if _, runs := s.plan.Ports[srv.name]; runs && srv.setting != "" {
			// The bill servers share a variable, as a list.
			settings[srv.setting] = strings.TrimPrefix(settings[srv.setting]+","+srv.value(s.instance(srv.name)), ",")
		}
	}
	return settings
}

// Publish writes settings to the folder's env file as KEY=value lines, for a shell to load and for
// RunningSettings to find. Stop removes the file.
func (s *Stack) Publish(settings map[string]string) error {
	var lines []byte
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if strings.Contains(settings[key], "\n") {
			return fmt.Errorf("the setting %s must be on one line", key)
		}
		lines = fmt.Appendf(lines, "%s=%s\n", key, quote(settings[key]))
	}
	return writePrivate(s.folder.path(envFile), lines)
}

// RunningSettings returns what the stack now running in dir has published.
func RunningSettings(dir string) (map[string]string, error) {
	f, _, err := findRunning(dir)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(f.path(envFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the local stack in %s is still starting: try again in a moment", dir)
	} else if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for line := range strings.SplitSeq(string(content), "\n") {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[key] = unquote(value)
		}
	}
	return settings, nil
}

// quote leaves a value bare if a shell can read it so, since `export $(cat env)` would keep the quotes.
// The stack's own values all stay bare.
func quote(value string) string {
	if !strings.ContainsAny(value, " \t&;|<>()$`'\"\\~") {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

func unquote(value string) string {
	inner, quoted := strings.CutPrefix(value, "'")
	if !quoted {
		return value
	}
	return strings.ReplaceAll(strings.TrimSuffix(inner, "'"), `'\''`, "'")
}

// secrets are made once per folder, so that tokens and cursors outlive a restart.
type secrets struct {
	Token, Seal, Postgres string
}

func (f folder) secrets() (secrets, error) {
	var s secrets
	if err := readJSON(f.path(secretsFile), &s); !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	s = secrets{Token: rand.Text() + rand.Text(), Seal: rand.Text() + rand.Text(), Postgres: rand.Text()}
	return s, writeJSON(f.path(secretsFile), s)
}

// fileURL escapes all that a shell would act on, since the env file has no quotes.
func fileURL(path string) string {
	return "file://" + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(path))
}
