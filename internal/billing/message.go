package billing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/refract/refract/internal/ident"
)

// DecodeBill reads the JSON of a BillInput.
func DecodeBill(message []byte) (Bill, error) {
	var in struct {
		Input
		Revision *int `json:"revision"`
	}
	if err := decodeStrictly(message, &in); err != nil {
		return Bill{}, err
	}
	if in.Revision == nil {
		return Bill{}, errors.New("revision is missing")
	}
	in.Input.Revision = *in.Revision
	return in.Parse()
}

// DecodeTrade reads an upstream trade: the JSON of a BillInput, which may lack what is not compared.
// With an error it still returns the merchant, if that can be read.
func DecodeTrade(message []byte) (Trade, error) {
	var in Input
	if err := decodeStrictly(message, &in); err != nil {
		return Trade{Key: Key{MerchantID: ident.Merchant.Parse(in.MerchantID)}}, err
	}
	stated := Stated{Kind: in.Kind != "", Discount: in.Discount != nil, Fee: in.Fee != nil}
	in.Kind = cmp.Or(in.Kind, Kinds[0])
	bill, err := in.Parse()
	return bill.AsTrade(stated), err
}

// Marker says that every upstream trade of a merchant within a span has been sent, or every one of a provider or of some kinds.
type Marker struct {
	MerchantID MerchantID
	Coverage
}

// DecodeMarker returns nil for a message that is not meant as a marker.
func DecodeMarker(message []byte) (*Marker, error) {
	var in struct {
		MerchantID, Provider     string
		Kinds                    []Kind
		CompleteFrom, CompleteTo time.Time
	}
	err := decodeStrictly(message, &in)
	switch {
	case in.CompleteFrom.IsZero() && in.CompleteTo.IsZero():
		return nil, nil
	case err != nil:
	case !in.CompleteFrom.Before(in.CompleteTo):
		err = errors.New("completeTo must be after completeFrom")
	case in.Kinds == nil:
		in.Kinds = Kinds
	case len(in.Kinds) == 0 || slices.ContainsFunc(in.Kinds, func(kind Kind) bool { return !slices.Contains(Kinds, kind) }):
		err = fmt.Errorf("kinds must list some of %v", Kinds)
	}
	provider, badProvider := ParseProvider("provider", in.Provider)
	return &Marker{ident.Merchant.Parse(in.MerchantID), Coverage{Span: Span{in.CompleteFrom, in.CompleteTo}, Provider: cmp.Or(provider, AllProviders), Kinds: in.Kinds}},
		cmp.Or(err, badProvider, CheckTime("completeFrom", in.CompleteFrom), CheckTime("completeTo", in.CompleteTo))
}

// strictly refuses unknown fields, as the API does: a misspelt fee must not become no fee. Otherwise it reads as encoding/json does, in half the time.
var strictly = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.RejectUnknownMembers(true))

func decodeStrictly(message []byte, into any) error {
	err := json.Unmarshal(message, into, strictly)
	if wrong, ok := errors.AsType[*jsonv1.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return fmt.Errorf("not one valid JSON record: %w", err)
	}
	return nil
}
