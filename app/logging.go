package app

import (
	"log/slog"
	"os"

	"github.com/refract/refract/internal/telemetry"
)

// StartLogging sets the logger of the whole process, so a command calls it, and Serve and Work do not.
func (s Settings) StartLogging() {
	slog.SetDefault(telemetry.NewLogger(os.Stderr, s.LogFormat == "json", s.LogLevel))
}
