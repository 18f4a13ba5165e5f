package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/jobs/sites"
)

// mostProblemsInJSON bounds the report's memory. The standard error names them all.
const mostProblemsInJSON = 1000

type importSiteCommand struct {
	Files        []string   `arg:"" name:"file" help:"The files, in any order: NDJSON, gzipped or not, or accounts' exports."`
	Site         string     `placeholder:"NAME" help:"Keeps these keys apart from those of another site that you import."`
	Map          string     `placeholder:"FILE" help:"Where to write each key's new id, if not to the first file's name with .map, in this folder."`
	SkipBadLines bool       `help:"Import the rest if some lines are bad. Look first whether one of them is a block."`
	DryRun       bool       `help:"Check and report, but write nothing."`
	Report       report     `embed:""`
	Stack        localStack `embed:""`
}

func (c importSiteCommand) Run(ctx context.Context) error {
	mapPath := cmp.Or(c.Map, filepath.Base(c.Files[0])+".map")
	return c.Stack.with(func(stores *app.Stores) error {
		ids, err := c.newMap(mapPath)
		if err != nil {
			return fmt.Errorf("the map cannot be written to %s: %w", mapPath, err)
		}
		defer func() { _ = cmp.Or(ids.Close(), os.Remove(ids.Name())) }() // unless it has been put in place
		pending, problems, meter := bufio.NewWriter(ids), []sites.Problem{}, newMeter()
		outcome, err := stores.Sites().Run(ctx, sites.Request{
			Files: c.Files, Site: c.Site, DryRun: c.DryRun, SkipBadLines: c.SkipBadLines, Map: pending, Progress: meter.show,
			Report: func(p sites.Problem) {
				meter.clear()
				fmt.Fprintf(os.Stderr, "%s:%d: %s\n", p.File, p.Line, p.Reason)
				problems = append(problems, p)[:min(len(problems)+1, mostProblemsInJSON)]
			},
		})
		if meter.clear(); err == nil && outcome.HasWritten && !outcome.IsCutShort {
			err = cmp.Or(pending.Flush(), os.Rename(ids.Name(), mapPath))
		}
		if errors.Is(err, context.Canceled) {
			err = errInterrupted
		}
		if err != nil {
			return fmt.Errorf("%w%s", err, lo.Ternary(outcome.HasWritten, ". Run it again to resume", ""))
		}
		return errors.Join(c.Report.print(struct {
			sites.Outcome
			Problems []sites.Problem `json:"problems"`
		}{outcome, problems}, func(w io.Writer) { describeSite(w, outcome, mapPath) }), c.objection(outcome))
	})
}

// newMap makes a file that takes the map's place once it is whole.
func (c importSiteCommand) newMap(path string) (*os.File, error) {
	existing, err := os.Stat(path)
	if err == nil && !existing.Mode().IsRegular() {
		return nil, errors.New("it is no ordinary file")
	}
	for _, input := range c.Files {
		if other, _ := os.Stat(input); os.SameFile(existing, other) {
			return nil, errors.New("it is one of the files to import")
		}
	}
	return os.CreateTemp(lo.Ternary(c.DryRun, "", filepath.Dir(path)), ".map-")
}

func (c importSiteCommand) objection(outcome sites.Outcome) error {
	switch bad := plural(outcome.Bad, "line is", "lines are"); {
	case outcome.Bad == 0:
		return nil
	case outcome.IsCutShort:
		return fmt.Errorf("%s bad, so it has stopped before any post. Mend them, or add --skip-bad-lines", bad)
	case outcome.HasWritten:
		return fmt.Errorf("%s bad, and left out. Once they are mended, run it again", bad)
	case c.DryRun:
		return fmt.Errorf("%s bad", bad)
	default:
		return fmt.Errorf("%s bad, so nothing was written. Mend them, or add --skip-bad-lines", bad)
	}
}

func describeSite(w io.Writer, outcome sites.Outcome, mapPath string) {
	fmt.Fprintf(w, "TYPE\t%s\tUNCHANGED\n", lo.Ternary(outcome.HasWritten, "WRITTEN", "WOULD BE WRITTEN"))
	for _, tally := range outcome.Tallies {
		fmt.Fprintf(w, "%s\t%d\t%d\n", tally.Type, tally.Written, tally.Unchanged)
	}
	if outcome.LeftOut > 0 {
		fmt.Fprintf(w, "%s of an export cannot be imported.\n", plural(outcome.LeftOut, "item", "items"))
	}
	if outcome.HasWritten && !outcome.IsCutShort {
		fmt.Fprintf(w, "The new ids are in %s. Search has the posts once refract status shows no lag.\n", mapPath)
	}
}
