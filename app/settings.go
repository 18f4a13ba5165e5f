package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"github.com/refract/refract/internal/billing/upstream"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/storeurl"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/jobs/webhooks"
	"github.com/refract/refract/server"
)

// Prefix starts the name of every setting.
const Prefix = "REFRACT_"

// Settings is read from the environment. docs/settings.md describes each.
type Settings struct {
	Listen      string `env:"LISTEN" envDefault:"127.0.0.1:8080"`
	AdminListen string `env:"ADMIN_LISTEN"`
	PublicURL   string `env:"PUBLIC_URL"`
	Namespace   string `env:"NAMESPACE" envDefault:"refract"`

	DatabaseURL   string `env:"DATABASE_URL"`
	BillDatabases string `env:"BILL_DATABASES"`
	MongoURL      string `env:"MONGO_URL"`
	RedisURL      string `env:"REDIS_URL"`
	SearchURL     string `env:"SEARCH_URL"`
	SearchAPIKey  string `env:"SEARCH_API_KEY"`
	FilesURL      string `env:"FILES_URL"`
	MaxUpload     int64  `env:"MAX_UPLOAD" envDefault:"536870912"`
	SearchShards  int    `env:"SEARCH_SHARDS" envDefault:"1"`

	KafkaBrokers     string        `env:"KAFKA_BROKERS"`
	KafkaPartitions  int32         `env:"KAFKA_PARTITIONS" envDefault:"4"`
	KafkaReplication int16         `env:"KAFKA_REPLICATION"`
	KafkaRetention   time.Duration `env:"KAFKA_RETENTION" envDefault:"168h"`

	TradesURL     string        `env:"TRADES_URL"`
	TradesToken   string        `env:"TRADES_TOKEN"`
	TradesTimeout time.Duration `env:"TRADES_TIMEOUT" envDefault:"10s"`
	ExportTTL     time.Duration `env:"EXPORT_TTL" envDefault:"10m"`

	MediaHosts       social.Hosts       `env:"MEDIA_HOSTS"`
	PushContact      string             `env:"PUSH_CONTACT"`
	PrivatePushHosts []string           `env:"PRIVATE_PUSH_HOSTS"`
	Webhooks         webhooks.Endpoints `env:"WEBHOOKS"`

	TokenSecret      string        `env:"TOKEN_SECRET"`
	TokenIssuer      string        `env:"TOKEN_ISSUER"`
	TokenAudience    string        `env:"TOKEN_AUDIENCE"`
	TokenScopeClaims string        `env:"TOKEN_SCOPE_CLAIMS"`
	TokenScopePrefix string        `env:"TOKEN_SCOPE_PREFIX"`
	JWKSURL          string        `env:"JWKS_URL"`
	JWKSRefresh      time.Duration `env:"JWKS_REFRESH" envDefault:"1m"`
	SealSecret       string        `env:"SEAL_SECRET"`
	OtherSealSecrets string        `env:"OTHER_SEAL_SECRETS"`

	server.Policy
	AllowedOperations []string `env:"ALLOWED_OPERATIONS"`
	TLSCertificate    string   `env:"TLS_CERTIFICATE"`
	TLSKey            string   `env:"TLS_KEY"`

	MemoryMB        int           `env:"MEMORY_MB" envDefault:"400"`
	OutboxRetention time.Duration `env:"OUTBOX_RETENTION" envDefault:"168h"`
	OwnerFallbacks  int           `env:"OWNER_FALLBACKS" envDefault:"8"`
	AuditLimit      int64         `env:"AUDIT_LIMIT" envDefault:"1000000"`
	PromoteAt       int64         `env:"PROMOTE_AT" envDefault:"5000000"`
	StoreTimeout    time.Duration `env:"STORE_TIMEOUT" envDefault:"750ms"`

	LogFormat  string     `env:"LOG_FORMAT" envDefault:"text"`
	LogLevel   slog.Level `env:"LOG_LEVEL" envDefault:"info"`
	OTLPURL    string     `env:"OTLP_URL"`
	TraceRatio float64    `env:"TRACE_RATIO" envDefault:"0.1"`
}

var namespacePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// ReadSettings reads the settings among some variables. Whether a command has all that it needs is checked when it starts.
func ReadSettings(variables map[string]string) (Settings, error) {
	variables, err := withFiles(variables)
	if err != nil {
		return Settings{}, err
	}
	s, err := env.ParseAsWithOptions[Settings](env.Options{Prefix: Prefix, Environment: variables})
	switch {
	case err != nil:
		return s, unreadable(err)
	case !namespacePattern.MatchString(s.Namespace):
		return s, errors.New(Prefix + "NAMESPACE must be up to 40 lower-case letters, digits and underscores")
	case s.CheckPolicy() != nil:
		return s, fmt.Errorf("%s%w", Prefix, s.CheckPolicy())
	case min(s.StoreTimeout, s.TradesTimeout, s.ExportTTL, s.JWKSRefresh) <= 0:
		return s, errors.New(Prefix + "STORE_TIMEOUT, TRADES_TIMEOUT, EXPORT_TTL and JWKS_REFRESH must be positive")
	case s.KafkaPartitions <= 0 || s.SearchShards <= 0 || s.OwnerFallbacks <= 0 || s.AuditLimit <= 0:
		return s, errors.New(Prefix + "KAFKA_PARTITIONS, SEARCH_SHARDS, OWNER_FALLBACKS and AUDIT_LIMIT must be positive")
	case s.MaxUpload <= 0 || s.MaxUpload > math.MaxInt32:
		return s, fmt.Errorf("%sMAX_UPLOAD must be from 1 to %d", Prefix, math.MaxInt32)
	case s.MemoryMB < LeastMemoryMB:
		return s, fmt.Errorf("%sMEMORY_MB must be at least %d", Prefix, LeastMemoryMB)
	case s.PromoteAt < 0:
		return s, errors.New(Prefix + "PROMOTE_AT must be positive, or 0 to promote no merchant automatically")
	case s.KafkaReplication < 0:
		return s, errors.New(Prefix + "KAFKA_REPLICATION must be positive, or 0 for the broker's default")
	case s.KafkaRetention < time.Hour:
		return s, errors.New(Prefix + "KAFKA_RETENTION must be at least 1h, since it deletes events that no worker has read")
	case s.OutboxRetention < 10*time.Second:
		return s, errors.New(Prefix + "OUTBOX_RETENTION must be at least 10s")
	case s.LogFormat != "text" && s.LogFormat != "json":
		return s, errors.New(Prefix + "LOG_FORMAT must be text or json")
	case s.TraceRatio < 0 || s.TraceRatio > 1 || math.IsNaN(s.TraceRatio):
		return s, errors.New(Prefix + "TRACE_RATIO must be from 0 to 1")
	}
	s.PublicURL, s.OTLPURL = strings.TrimSuffix(s.PublicURL, "/"), strings.TrimSuffix(s.OTLPURL, "/")
	return s, cmp.Or(optionalURL("PUBLIC_URL", s.PublicURL), optionalURL("TRADES_URL", s.TradesURL),
		optionalURL("OTLP_URL", s.OTLPURL), optionalURL("JWKS_URL", s.JWKSURL))
}

// unreadable names the setting in an error, where the library names its Go field.
func unreadable(err error) error {
	parse, ok := errors.AsType[env.ParseError](err)
	if !ok {
		return err
	}
	field, _ := reflect.TypeFor[Settings]().FieldByName(parse.Name)
	return invalid(field.Tag.Get("env"), parse.Err)
}

func optionalURL(name, value string) error {
	if value == "" {
		return nil
	}
	if text.CheckURL(name, value) != nil {
		return fmt.Errorf("%s%s must be an http or https URL", Prefix, name)
	}
	_, err := storeurl.Parse(value)
	return invalid(name, err)
}

// invalid attributes an error to a setting. It removes what a library quotes, which may be a password.
func invalid(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s%s is not valid: %s", Prefix, name, telemetry.Unquoted(err))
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
