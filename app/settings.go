package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/internal/upstream"
	"github.com/refract/refract/server"
)

// Prefix starts the name of every setting.
const Prefix = "REFRACT_"

const minSecret = 32

// Settings is read from the environment. docs/settings.md describes each.
type Settings struct {
	Listen      string `env:"LISTEN" envDefault:"127.0.0.1:8080"`
	AdminListen string `env:"ADMIN_LISTEN"`
	PublicURL   string `env:"PUBLIC_URL"`
	Namespace   string `env:"NAMESPACE" envDefault:"refract"`

	DatabaseURL     string   `env:"DATABASE_URL"`
	BillDatabases   string   `env:"BILL_DATABASES"`
	MongoURL        string   `env:"MONGO_URL"`
	RedisURL        string   `env:"REDIS_URL"`
	SearchURL       string   `env:"SEARCH_URL"`
	SearchShards    int      `env:"SEARCH_SHARDS" envDefault:"1"`
	KafkaBrokers    []string `env:"KAFKA_BROKERS"`
	KafkaPartitions int32    `env:"KAFKA_PARTITIONS" envDefault:"4"`

	TradesURL     string        `env:"TRADES_URL"`
	TradesToken   string        `env:"TRADES_TOKEN"`
	TradesTimeout time.Duration `env:"TRADES_TIMEOUT" envDefault:"10s"`
	ExportTTL     time.Duration `env:"EXPORT_TTL" envDefault:"10m"`

	TokenSecret string `env:"TOKEN_SECRET"`
	SealSecret  string `env:"SEAL_SECRET"`

	server.Policy
	TLSCertificate string `env:"TLS_CERTIFICATE"`
	TLSKey         string `env:"TLS_KEY"`

	OwnerFallbacks int           `env:"OWNER_FALLBACKS" envDefault:"8"`
	AuditLimit     int64         `env:"AUDIT_LIMIT" envDefault:"1000000"`
	StoreTimeout   time.Duration `env:"STORE_TIMEOUT" envDefault:"750ms"`

	LogFormat  string     `env:"LOG_FORMAT" envDefault:"text"`
	LogLevel   slog.Level `env:"LOG_LEVEL" envDefault:"info"`
	OTLPURL    string     `env:"OTLP_URL"`
	TraceRatio float64    `env:"TRACE_RATIO" envDefault:"0.1"`
}

var namespacePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// ReadSettings reads the settings among some variables. Whether a role has all that it needs is checked when it starts.
func ReadSettings(variables map[string]string) (Settings, error) {
	s, err := env.ParseAsWithOptions[Settings](env.Options{Prefix: Prefix, Environment: variables})
	switch {
	case err != nil:
		return s, err
	case !namespacePattern.MatchString(s.Namespace):
		return s, errors.New(Prefix + "NAMESPACE must be up to 40 lower-case letters, digits and underscores")
	case s.Policy.Check() != nil:
		return s, fmt.Errorf("%s%w", Prefix, s.Policy.Check())
	case min(s.StoreTimeout, s.TradesTimeout, s.ExportTTL) <= 0:
		return s, errors.New(Prefix + "STORE_TIMEOUT, TRADES_TIMEOUT and EXPORT_TTL must be positive")
	case s.KafkaPartitions <= 0 || s.SearchShards <= 0 || s.OwnerFallbacks <= 0 || s.AuditLimit <= 0:
		return s, errors.New(Prefix + "KAFKA_PARTITIONS, SEARCH_SHARDS, OWNER_FALLBACKS and AUDIT_LIMIT must be positive")
	case s.LogFormat != "text" && s.LogFormat != "json":
		return s, errors.New(Prefix + "LOG_FORMAT must be text or json")
	case s.TraceRatio < 0 || s.TraceRatio > 1 || math.IsNaN(s.TraceRatio):
		return s, errors.New(Prefix + "TRACE_RATIO must be from 0 to 1")
	}
	s.PublicURL, s.OTLPURL = strings.TrimSuffix(s.PublicURL, "/"), strings.TrimSuffix(s.OTLPURL, "/")
	return s, cmp.Or(optionalURL("PUBLIC_URL", s.PublicURL), optionalURL("TRADES_URL", s.TradesURL), optionalURL("OTLP_URL", s.OTLPURL))
}

func optionalURL(name, value string) error {
	if value != "" && text.CheckURL(name, value) != nil {
		return fmt.Errorf("%s%s must be an http or https URL", Prefix, name)
	}
	return nil
}

// tradeEndpoint is nil unless one is set.
func (s Settings) tradeEndpoint() *upstream.Endpoint {
	address, err := url.Parse(s.TradesURL)
	if err != nil || s.TradesURL == "" {
		return nil
	}
	return &upstream.Endpoint{URL: address, Token: s.TradesToken, Timeout: s.TradesTimeout}
}

func required(name, value string) error {
	if value == "" {
		return fmt.Errorf("%s%s is not set", Prefix, name)
	}
	return nil
}

func secret(name, value string) error {
	if len(value) < minSecret {
		return fmt.Errorf("%s%s must be set to at least %d characters", Prefix, name, minSecret)
	}
	return nil
}

// Tokens signs and checks tokens with the shared secret.
func (s Settings) Tokens() (*auth.Tokens, error) {
	return auth.NewTokens(s.TokenSecret), secret("TOKEN_SECRET", s.TokenSecret)
}

// mainDatabase is the name of the main database, also where it holds the bills.
const mainDatabase = "postgres"

type namedDatabase struct{ name, url string }

// nextDatabase finds the commas between databases. A URL with several hosts has commas of its own.
var nextDatabase = regexp.MustCompile(`,\s*([\w.-]+=\w+://)`)

// billDatabases is the main database, unless others are named.
func (s Settings) billDatabases() (databases []namedDatabase, err error) {
	for entry := range strings.FieldsSeq(nextDatabase.ReplaceAllString(s.BillDatabases, " $1")) {
		name, url, _ := strings.Cut(entry, "=")
		if !strings.Contains(url, "://") || strings.Contains(name, "://") || name == "" {
			return nil, errors.New(Prefix + "BILL_DATABASES must be NAME=URL pairs, separated by commas")
		}
		if slices.ContainsFunc(databases, func(other namedDatabase) bool { return other.name == name }) {
			return nil, fmt.Errorf("%sBILL_DATABASES names %s twice", Prefix, name)
		}
		databases = append(databases, namedDatabase{name, url})
	}
	if len(databases) == 0 {
		databases = []namedDatabase{{mainDatabase, s.DatabaseURL}}
	}
	return databases, nil
}
