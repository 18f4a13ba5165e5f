package sites

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 1 << 20

// Place is where a record came from. In an account's export, Line counts the items of a list.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// isOptional is for a record of an export, which names people and posts that it does not hold.
	isOptional bool
}

// visitor gets each record, or the reason why there is none at a place.
type visitor func(at Place, line []byte, problem error) error

// readFile takes NDJSON, gzipped or not, or the zip of an account's export.
func readFile(ctx context.Context, path string, confirmFollow func(follower, followee key), visit visitor) error {
	file := openUntil(ctx, path)
	defer func() { _ = file.Close() }()
	buffered := bufio.NewReader(file)
	switch start, _ := buffered.Peek(2); string(start) {
	case "PK":
		if about, err := os.Stat(path); err != nil || !about.Mode().IsRegular() {
			return cmp.Or(err, errors.New("a zip cannot be read from a pipe: save it first"))
		}
		archive, err := zip.OpenReader(path)
		if err != nil {
			return err
		}
		defer func() { _ = archive.Close() }()
		return readExport(path, archive, confirmFollow, visit)
	case "\x1f\x8b":
		unpacked, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		return readLines(path, unpacked, visit)
	}
	return readLines(path, buffered, visit)
}

// openUntil returns a reader that fails when ctx ends. A goroutine does the waiting, since a silent pipe can block it for ever.
func openUntil(ctx context.Context, path string) io.ReadCloser {
	reader, writer := io.Pipe()
	release := context.AfterFunc(ctx, func() { _ = writer.CloseWithError(ctx.Err()) })
	go func() {
		defer release()
		file, err := os.Open(path)
		if err == nil {
			_, err = io.Copy(writer, file)
			_ = file.Close()
		}
		_ = writer.CloseWithError(cmp.Or(errors.Unwrap(err), err)) // without the path, which the caller adds
	}()
	return reader
}

func readLines(path string, content io.Reader, visit visitor) error {
	lines, at := bufio.NewScanner(transform.NewReader(content, unicode.BOMOverride(transform.Nop))), Place{File: path}
	lines.Buffer(nil, maxLine)
	for lines.Scan() && lines.Err() == nil { // since the last line of a file that is cut short is not whole
		at.Line++
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := visit(at, line, nil); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d bytes: each record needs a line of its own", at.Line+1, maxLine)
	}
	return lines.Err()
}
