package fault

// FieldError is a Validation error about one value. Report several with
// [errors.Join]; package problem lists each of them.
type FieldError struct {
	Field  string // such as "amount.currency"
	Reason string // such as "is required"; never the value itself
}

// Invalid returns a [*FieldError].
func Invalid(field, reason string) error { return &FieldError{Field: field, Reason: reason} }

func (e *FieldError) Error() string { return e.Field + " " + e.Reason }

// Kind returns Validation.
func (*FieldError) Kind() Kind { return Validation }
