package media

// countFrames walks a GIF's blocks without decoding them. It must skip exactly what image/gif
// skips, which no library does, or a file could hide frames from it.
func countFrames(file []byte) (frames int) {
	at := func(offset int) int {
		if offset >= len(file) {
			return 0
		}
		return int(file[offset])
	}
	palette := func(flags int) int { return flags >> 7 * (6 << (flags & 7)) }
	for next := 13 + palette(at(10)); ; next++ {
		switch block, label := at(next), at(next+1); {
		case block == 0x2c: // a frame's descriptor, its palette, and the size of its codes
			frames, next = frames+1, next+11+palette(at(next+9))
		case block != 0x21: // the end, or what the decoder refuses
			return frames
		case label == 0x01: // plain text
			next += 2 + 13
		case label == 0xff: // an application's name, which may be empty
			next += 3 + at(next+2)
		default:
			next += 2
		}
		for at(next) != 0 {
			next += 1 + at(next)
		}
	}
}
