package server

import (
	"errors"
	"time"
)

// Policy is what a server lets its clients do. The tags name its settings.
type Policy struct {
	MaxBody    int `env:"MAX_BODY" envDefault:"4194304"`
	MaxMessage int `env:"MAX_MESSAGE" envDefault:"262144"`
	MaxTokens  int `env:"MAX_TOKENS" envDefault:"10000"`
	MaxDepth   int `env:"MAX_DEPTH" envDefault:"20"`
	MaxAliases int `env:"MAX_ALIASES" envDefault:"100"`
	MaxCost    int `env:"MAX_COST" envDefault:"100000"`
	// MaxSockets is for each client, and MaxOperations for each socket.
	MaxSockets    int `env:"MAX_SOCKETS" envDefault:"20"`
	MaxOperations int `env:"MAX_OPERATIONS" envDefault:"50"`
	// RateLimit is points a minute for each client, or zero for no limit.
	RateLimit int `env:"RATE_LIMIT" envDefault:"1000000"`

	RequestTimeout time.Duration `env:"REQUEST_TIMEOUT" envDefault:"10s"`
	ClientTimeout  time.Duration `env:"CLIENT_TIMEOUT" envDefault:"20s"`

	TrustedProxies Proxies `env:"TRUSTED_PROXIES"`
	AllowedOrigins Origins `env:"ALLOWED_ORIGINS"`
	Introspection  bool    `env:"INTROSPECTION" envDefault:"true"`
	Playground     bool    `env:"PLAYGROUND" envDefault:"true"`
}

// CheckPolicy names the settings without their prefix.
func (p Policy) CheckPolicy() error {
	switch {
	case min(p.MaxBody, p.MaxMessage, p.MaxTokens, p.MaxDepth, p.MaxAliases, p.MaxCost, p.MaxSockets, p.MaxOperations) <= 0:
		return errors.New("MAX_BODY and the other MAX_ limits must be positive")
	case p.RateLimit < 0:
		return errors.New("RATE_LIMIT must be positive, or 0 for no limit")
	case min(p.RequestTimeout, p.ClientTimeout) <= 0:
		return errors.New("REQUEST_TIMEOUT and CLIENT_TIMEOUT must be positive")
	}
	return nil
}
