package billing

// AllProviders is no provider's name, since those are in lower case.
const AllProviders = "ALL"

// Coverage says that a statement or a marker has delivered every trade of a provider and some kinds, within a span.
type Coverage struct {
	Span
	// Provider is a name, AllProviders, or empty for a file that gives none.
	Provider string
	// Kinds are those that the source can hold.
	Kinds []Kind
	// Currencies are those that the source is known to use. None means any. They matter only to bills that name no provider.
	Currencies []Currency
	// ImportID is the import that says so, or 0.
	ImportID int64
}
