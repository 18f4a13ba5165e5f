// Package sites imports another site's people, communities, relations and posts.
package sites

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers"
)

// Importer reads files of records, and writes what is not there yet.
type Importer struct {
	Main   *pg.DB
	Writer writers.Importer
	Hosts  social.Hosts
}

type Request struct {
	Files []string
	// Site keeps the keys of several old sites apart.
	Site   string
	DryRun bool
	// SkipBadLines writes the rest. Otherwise one bad line stops everything before it begins, since it could be a block.
	SkipBadLines bool
	// Map gets the new id of each key, as NDJSON.
	Map      io.Writer
	Progress progress.Func
	// Report is called once for each problem.
	Report func(Problem)
}

// Problem is why a line was left out.
type Problem struct {
	Place
	Reason string `json:"reason"`
}

// Tally counts the records of one type. In a dry run, Written are those that would be.
type Tally struct {
	Type      string `json:"type"`
	Written   int    `json:"written"`
	Unchanged int    `json:"unchanged"`
}

type Outcome struct {
	Tallies []Tally `json:"records"`
	Bad     int     `json:"badLines"`
	// LeftOut counts what an account's export holds that cannot be imported.
	LeftOut int `json:"leftOut"`
	// HasWritten is false after a dry run, and if bad lines stopped it.
	HasWritten bool `json:"hasWritten"`
	// IsCutShort says that it stopped after the blocks, since a line proved bad only while it was written.
	IsCutShort bool `json:"isCutShort"`
}

// run is one import.
type run struct {
	Importer
	Request
	*plan
	Outcome
	// isFinalPass keeps what is only left out from being reported twice.
	isFinalPass bool
	// doubted has the ids of the disputed records that were imported before.
	doubted map[int64]bool
}

func (i Importer) Run(ctx context.Context, request Request) (Outcome, error) {
	lines, err := newSpool()
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = lines.file.Close() }()
	r := &run{Importer: i, Request: request, isFinalPass: true, doubted: map[int64]bool{}, plan: newPlan(request.Site, i.Hosts, kindsOf(i.Writer), lines)}
	if err := r.readFiles(ctx); err != nil {
		return r.Outcome, err
	}
	ran, err := i.Main.Exclusively(ctx, "import a site", func() error { return r.checkAndWrite(ctx) })
	if err == nil && !ran {
		err = errors.New("another import of a site is running")
	}
	return r.Outcome, err
}

func (r *run) readFiles(ctx context.Context) error {
	var lines int64
	for _, path := range r.Files {
		if err := readFile(ctx, path, r.confirmFollow, func(at Place, line []byte, problem error) (err error) {
			if lines++; problem == nil {
				problem, err = r.add(at, line)
			}
			r.Progress("reading lines", lines, 0)
			r.note(at, problem)
			return cmp.Or(err, ctx.Err())
		}); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if lines == 0 {
		return errors.New("the files hold no record")
	}
	if err := r.pending.Flush(); err != nil {
		return err
	}
	return r.disputeTies()
}

func (r *run) checkAndWrite(ctx context.Context) error {
	if err := r.disputeImported(ctx); err != nil {
		return err
	}
	if r.DryRun || !r.SkipBadLines {
		r.isFinalPass = r.DryRun
		if err := r.pass(ctx, "checking", r.check); err != nil || r.DryRun || r.Bad > 0 {
			return err
		}
	}
	r.isFinalPass, r.HasWritten = true, true
	return r.pass(ctx, "writing", r.write)
}

func (r *run) note(at Place, problem error) {
	switch {
	case problem == nil, at.isOptional && !r.isFinalPass:
		return
	case at.isOptional:
		r.LeftOut++
	default:
		r.Bad++
	}
	r.Report(Problem{at, problem.Error()})
}

// pass takes every record through one step, a batch at a time.
func (r *run) pass(ctx context.Context, doing string, step func(context.Context, kind, []*entry) error) error {
	r.Tallies = []Tally{}
	for _, k := range r.kinds {
		stages, tally := r.stages(k.name), Tally{Type: k.name}
		total, done := lo.SumBy(stages, func(stage []int64) int64 { return int64(len(stage)) }), int64(0)
		for _, stage := range stages {
			for offsets := range slices.Chunk(stage, k.batch) {
				r.Progress(doing+" each "+k.name, done, total)
				entries, err := r.entriesAt(k, offsets)
				if err == nil {
					err = step(ctx, k, entries)
				}
				if err == nil {
					err = r.count(k, &tally, entries)
				}
				if err != nil {
					return err
				}
				done += int64(len(offsets))
			}
		}
		if total > 0 {
			r.Tallies = append(r.Tallies, tally)
		}
		if r.IsCutShort = r.HasWritten && k.name == block && r.Bad > 0 && !r.SkipBadLines; r.IsCutShort {
			break
		}
	}
	return nil
}

func (r *run) count(k kind, tally *Tally, entries []*entry) error {
	for _, e := range entries {
		outcome := e.row.Outcome()
		switch {
		case k.isTie() && errors.Is(outcome.Refusal, writers.ErrPersonDeleted): // which has ended their ties, and erased the note of this one
			tally.Unchanged++
		case outcome.Refusal != nil:
			r.note(e.at, outcome.Refusal)
			continue
		case e.isUnchanged:
			tally.Unchanged++
		default:
			tally.Written++
		}
		if r.HasWritten && !k.isTie() {
			if err := json.NewEncoder(r.Map).Encode(object{"type": k.name, "key": e.identity[0], "id": k.ids.Format(outcome.ID)}); err != nil {
				return fmt.Errorf("write the map: %w", err)
			}
		}
	}
	return nil
}
