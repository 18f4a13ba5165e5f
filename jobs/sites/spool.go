package sites

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"os"

	"github.com/samber/lo"
)

// spool keeps lines in a temporary file, so that they can be read again in another order.
type spool struct {
	file    *os.File
	pending *bufio.Writer
	size    int64
	// files holds each Place without its line.
	files []Place
}

type header struct{ File, Line, Length uint32 }

var headerSize = binary.Size(header{})

// newSpool removes the file's name at once, so that no crash leaves people's text behind.
func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "refract-import-")
	if err != nil {
		return nil, err
	}
	return &spool{file: file, pending: bufio.NewWriter(file)}, os.Remove(file.Name())
}

func (s *spool) add(at Place, line []byte) (offset int64, err error) {
	if file := (Place{File: at.File, isOptional: at.isOptional}); lo.LastOrEmpty(s.files) != file {
		s.files = append(s.files, file)
	}
	err = binary.Write(s.pending, binary.BigEndian, header{uint32(len(s.files) - 1), uint32(at.Line), uint32(len(line))})
	_, failure := s.pending.Write(line)
	offset, s.size = s.size, s.size+int64(headerSize+len(line))
	return offset, cmp.Or(err, failure)
}

// read needs the pending lines to have been flushed.
func (s *spool) read(offset int64) (at Place, line []byte, err error) {
	var h header
	if err := binary.Read(io.NewSectionReader(s.file, offset, int64(headerSize)), binary.BigEndian, &h); err != nil {
		return at, nil, err
	}
	at, line = s.files[h.File], make([]byte, h.Length)
	at.Line = int(h.Line)
	_, err = s.file.ReadAt(line, offset+int64(headerSize))
	return at, line, err
}
