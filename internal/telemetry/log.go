package telemetry

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"regexp"
	"time"

	"github.com/jackc/pgerrcode"
)

// NewLogger adds the trace and event to each line, cuts quoted values from errors, and throttles repeated lines.
func NewLogger(to io.Writer, asJSON bool, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: withoutQuotations}
	var format slog.Handler = slog.NewTextHandler(to, options)
	if asJSON {
		format = slog.NewJSONHandler(to, options)
	}
	return slog.New(logHandler{format, &throttle{lines: map[string]*allowance{}}})
}

type logHandler struct {
	slog.Handler
	throttle *throttle
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{h.Handler.WithAttrs(attrs), h.throttle}
}

func (h logHandler) WithGroup(name string) slog.Handler {
	return logHandler{h.Handler.WithGroup(name), h.throttle}
}

func (h logHandler) Handle(ctx context.Context, line slog.Record) error {
	admitted, suppressed := true, 0
	if ctx.Value(auditKey{}) == nil {
		admitted, suppressed = h.throttle.admit(line)
	}
	if !admitted {
		return nil
	}
	line = line.Clone()
	if suppressed > 0 {
		line.Add("suppressed", suppressed)
	}
	if causes := causesIn(ctx); len(causes) > 0 {
		first := causes[0]
		line.Add("traceId", first.TraceID, "eventId", first.EventID, "aggregateId", first.AggregateID, "aggregateVersion", first.AggregateVersion)
		if len(causes) > 1 {
			line.Add("events", len(causes))
		}
	} else if id := OriginOf(ctx).TraceID; id != "" {
		line.Add("traceId", id)
	}
	return h.Handler.Handle(ctx, line)
}

type auditKey struct{}

// Audit writes a line that is never dropped, whatever the log's level and however many there are.
func Audit(ctx context.Context, message string, args ...any) {
	line := slog.NewRecord(time.Now(), slog.LevelInfo, message, 0)
	line.Add(args...)
	_ = slog.Default().Handler().Handle(context.WithValue(ctx, auditKey{}, true), line) // there is nowhere else to say that the log failed
}

// LogEach writes a debug line for each event that ctx is about.
func LogEach(ctx context.Context, message string, args ...any) {
	if !slog.Default().Enabled(ctx, slog.LevelDebug) {
		return
	}
	for _, cause := range causesIn(ctx) {
		slog.DebugContext(WithCauses(ctx, []Cause{cause}), message, args...)
	}
}

// quotation matches up to the last quote, since the quoted text may contain quotes.
var quotation = regexp.MustCompile(`(?s)".*"`)

// Unquoted removes quoted text from an error: parsers and stores quote the
// value that they refuse, and an HTTP client quotes the URL with any key in it.
func Unquoted(err error) string { return quotation.ReplaceAllString(err.Error(), "[…]") }

func withoutQuotations(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() != slog.KindAny {
		return attr
	}
	if err, isError := attr.Value.Any().(error); isError {
		return slog.String(attr.Key, ForOperators(err))
	}
	return attr
}

// ForOperators formats an error as the log does.
func ForOperators(err error) string {
	if quotesOnlyTheSchema(err) {
		return err.Error()
	}
	return Unquoted(err)
}

// quotesOnlyTheSchema keeps the names of tables and constraints in PostgreSQL's refusals.
func quotesOnlyTheSchema(err error) bool {
	var refusal interface{ SQLState() string }
	return errors.As(err, &refusal) &&
		(pgerrcode.IsIntegrityConstraintViolation(refusal.SQLState()) || pgerrcode.IsSyntaxErrororAccessRuleViolation(refusal.SQLState()))
}
