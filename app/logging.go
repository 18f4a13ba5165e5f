package app

import (
	"log/slog"
	"os"

	"github.com/refract/refract/internal/telemetry"
)

// StartLogging sets the whole process's log, so it is for a command to call and not for a role.
func (s Settings) StartLogging() {
	slog.SetDefault(telemetry.NewLogger(os.Stderr, s.LogFormat == "json", s.LogLevel))
}
