package app

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"github.com/refract/refract/internal/auth"
)

// Prefix starts the name of every setting.
const Prefix = "REFRACT_"

const minSecret = 32

// Settings is read from the environment. docs/settings.md describes each.
type Settings struct {
	Listen    string `env:"LISTEN" envDefault:"127.0.0.1:8080"`
	Namespace string `env:"NAMESPACE" envDefault:"refract"`

	DatabaseURL     string   `env:"DATABASE_URL"`
	BillDatabases   string   `env:"BILL_DATABASES"`
	MongoURL        string   `env:"MONGO_URL"`
	RedisURL        string   `env:"REDIS_URL"`
	SearchURL       string   `env:"SEARCH_URL"`
	KafkaBrokers    []string `env:"KAFKA_BROKERS"`
	KafkaPartitions int32    `env:"KAFKA_PARTITIONS" envDefault:"4"`

	TokenSecret string `env:"TOKEN_SECRET"`
	SealSecret  string `env:"SEAL_SECRET"`

	RequestTimeout time.Duration `env:"REQUEST_TIMEOUT" envDefault:"10s"`
	StoreTimeout   time.Duration `env:"STORE_TIMEOUT" envDefault:"750ms"`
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
	case s.RequestTimeout <= 0 || s.StoreTimeout <= 0 || s.KafkaPartitions <= 0:
		return s, errors.New(Prefix + "REQUEST_TIMEOUT, STORE_TIMEOUT and KAFKA_PARTITIONS must be positive")
	}
	return s, nil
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
