package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/refract/refract/internal/progress"
)

// report is the flag of a command that prints one.
type report struct {
	JSON bool `help:"Print the report as JSON."`
}

// print writes the value as JSON, or else the text, whose tabs make columns.
func (r report) print(value any, text func(io.Writer)) error {
	if r.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	text(columns)
	return columns.Flush()
}

// meter shows progress on the standard error: as one changing line in a terminal, and else as a line now and then.
type meter struct {
	inTerminal bool
	stage      string
	shownAt    time.Time
}

func newMeter() *meter { return &meter{inTerminal: term.IsTerminal(int(os.Stderr.Fd()))} }

func (m *meter) show(stage string, done, total int64) {
	every, format := 2*time.Second, "%s\n"
	if m.inTerminal {
		every, format = 100*time.Millisecond, "\r\x1b[K%s"
	}
	if stage == m.stage && time.Since(m.shownAt) < every {
		return
	}
	m.stage, m.shownAt = stage, time.Now()
	line := strings.ToUpper(stage[:1]) + stage[1:] + "…"
	if total > 0 {
		line += fmt.Sprintf(" %d%%", min(100, 100*done/total))
	} else if done > 0 {
		line += fmt.Sprintf(" %d", done)
	}
	fmt.Fprintf(os.Stderr, format, line)
}

// clear makes room for what is printed next.
func (m *meter) clear() {
	if m.inTerminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// metered runs work under a meter.
func metered[T any](work func(progress.Func) (T, error)) (T, error) {
	m := newMeter()
	defer m.clear()
	return work(m.show)
}

func plural(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", count, many)
}

func say(sentence string, err error) error {
	if err == nil {
		fmt.Println(sentence)
	}
	return err
}
