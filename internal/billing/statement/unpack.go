package statement

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"
)

// An archive or a workbook may expand to mostGrowth times its size, but always to leastRoom and never past mostRoom.
const (
	mostGrowth          = 200
	leastRoom, mostRoom = 32 << 20, 2 << 30
	mostEntries         = 1000
	mostNesting         = 2
)

// Part is one table: a file, a file in an archive, or a sheet.
type Part struct {
	// Name is for messages, and Path is where its text is.
	Name, Path string
	// Sheet is nil unless it was one.
	Sheet *Sheet
}

// unpacker takes one file apart.
type unpacker struct {
	folder string
	sheets []string
	// left is how much of its room remains.
	room, left int64
	entries    int
	parts      []Part
}

// Unpack returns the tables in a file, which its content and not its name says to be a zip, a gzip, a workbook or text.
// It writes them to a folder, which the caller removes.
func Unpack(ctx context.Context, file Part, folder string, options Options) ([]Part, error) {
	info, err := os.Stat(file.Path) // since opening a named pipe would wait for its writer
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: it must be a regular file, since it is read more than once", file.Name)
	}
	room := min(max(mostGrowth*info.Size(), leastRoom), mostRoom)
	u := &unpacker{folder: folder, sheets: options.Sheets, room: room, left: room}
	if err := u.unpack(ctx, file, 0); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	if len(u.parts) == 0 {
		return nil, fmt.Errorf("%s: it holds no table of trades", file.Name)
	}
	return u.parts, nil
}

func (u *unpacker) unpack(ctx context.Context, part Part, depth int) error {
	file, err := os.Open(part.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 256)
	size, _ := file.ReadAt(head, 0) // whoever reads on meets the same error
	isZip, isGzip := bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\x1f\x8b"))
	switch {
	case depth > 0 && isAlipaySummary(head[:size]): // which comes beside the details
	case !isZip && !isGzip:
		u.parts = append(u.parts, part)
	case depth > mostNesting:
		return errors.New("its archives are nested too deeply: unpack it")
	case isZip:
		return u.unzip(ctx, part, depth)
	default:
		content, err := gzip.NewReader(file)
		if err != nil {
			return damaged(err)
		}
		return u.extract(ctx, part.Name, content, depth)
	}
	return nil
}

func damaged(err error) error {
	return fmt.Errorf("it is damaged or cut off (%w): download it again", err)
}

func (u *unpacker) tooLarge() error {
	return fmt.Errorf("it expands past the limit of %d MiB for an archive of its size: unpack it, or save the sheet as CSV", u.room>>20)
}

func (u *unpacker) unzip(ctx context.Context, part Part, depth int) error {
	archive, err := zip.OpenReader(part.Path)
	if err != nil {
		return damaged(err)
	}
	defer func() { _ = archive.Close() }()
	if u.entries += len(archive.File); u.entries > mostEntries {
		return fmt.Errorf("it holds more than %d files", mostEntries)
	}
	// No entry is read past the size that it states.
	stated := uint64(0)
	for _, entry := range archive.File {
		if stated += min(entry.UncompressedSize64, mostRoom+1); stated > uint64(u.left) {
			return u.tooLarge()
		}
		if entry.Flags&1 != 0 {
			return errors.New("it has a password: unpack it")
		}
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return strings.EqualFold(entry.Name, name) })
	}
	switch {
	case holds("xl/workbook.xml"):
		u.left -= int64(stated)
		return u.splitWorkbook(ctx, part, archive.File)
	case holds("[Content_Types].xml"), holds("mimetype"):
		return errors.New("it is a document, but no xlsx workbook: save it as xlsx or CSV")
	}
	// A later file's row replaces an earlier one's, so their order must not be the archiver's whim.
	slices.SortFunc(archive.File, func(a, b *zip.File) int { return cmp.Compare(a.Name, b.Name) })
	for _, entry := range archive.File {
		if entry.FileInfo().IsDir() || strings.HasPrefix(path.Base(entry.Name), ".") { // macOS adds such files
			continue
		}
		content, err := entry.Open()
		if err != nil {
			return damaged(err)
		}
		if err := cmp.Or(u.extract(ctx, nameWithin(part, entry.Name), content, depth), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// nameWithin is only for messages. Alipay writes its names in GBK.
func nameWithin(outer Part, name string) string {
	if !utf8.ValidString(name) {
		name, _ = simplifiedchinese.GB18030.NewDecoder().String(name) // which replaces bad bytes
	}
	return outer.Name + ": " + strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
}

func (u *unpacker) extract(ctx context.Context, name string, content io.Reader, depth int) error {
	written, err := u.write(ctx, func(file io.Writer) error {
		_, err := io.Copy(file, content)
		if _, isOfDisk := errors.AsType[*os.PathError](err); err == nil || isOfDisk || ctx.Err() != nil {
			return err
		}
		return damaged(err)
	})
	if err != nil {
		return err
	}
	return u.unpack(ctx, Part{Name: name, Path: written}, depth+1)
}

// write makes a file in the folder, out of the room that is left.
func (u *unpacker) write(ctx context.Context, fill func(io.Writer) error) (name string, err error) {
	file, err := os.CreateTemp(u.folder, "part")
	if err != nil {
		return "", err
	}
	err = cmp.Or(fill(writerFunc(func(data []byte) (int, error) {
		if u.left -= int64(len(data)); u.left < 0 || ctx.Err() != nil {
			return 0, cmp.Or(ctx.Err(), u.tooLarge())
		}
		return file.Write(data)
	})), file.Close())
	if u.left < 0 {
		err = u.tooLarge()
	}
	return file.Name(), err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
