package billing

import (
	"hash/maphash"
	"iter"
	"slices"
)

// Fingerprint is a 16-byte hash of a key, long enough that two keys never share one by chance.
type Fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func (k Key) Fingerprint() Fingerprint {
	return Fingerprint{maphash.Comparable(seeds[0], k), maphash.Comparable(seeds[1], k)}
}

// Repeats finds the keys that a stream holds more than once, without keeping the stream.
func Repeats[T interface{ Fingerprint() Fingerprint }](stream iter.Seq2[T, error]) (map[Fingerprint]bool, error) {
	var all []Fingerprint
	for element, err := range stream {
		if err != nil {
			return nil, err
		}
		all = append(all, element.Fingerprint())
	}
	slices.SortFunc(all, func(a, b Fingerprint) int { return slices.Compare(a[:], b[:]) })
	repeats := map[Fingerprint]bool{}
	for i := 1; i < len(all); i++ {
		if all[i] == all[i-1] {
			repeats[all[i]] = true
		}
	}
	return repeats, nil
}
