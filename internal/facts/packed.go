package facts

import "github.com/refract/refract/internal/social/rule"

type (
	// packedIDs is a string_agg of int8send.
	packedIDs []int64
	// packedInstants is a string_agg of timestamptz_send.
	packedInstants []rule.Instant
)

func (p *packedIDs) unpack(encoded []byte) {
	*p = make(packedIDs, len(encoded)/8)
	for i := range *p {
		(*p)[i] = integerIn(encoded[8*i : 8*i+8])
	}
}

func (p *packedInstants) unpack(encoded []byte) {
	*p = make(packedInstants, len(encoded)/8)
	for i := range *p {
		(*p)[i] = instantIn(encoded[8*i:])
	}
}
