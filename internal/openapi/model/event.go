package model

// EventSet is the selected webhooks and callbacks of a document.
type EventSet struct {
	Name       string // the struct that has a field for each event
	ParserName string // the function that returns that struct
	Events     []*Event
}

// Event is one kind of request that the provider sends. No two events of a set have
// the same event type and action.
type Event struct {
	Name       string // the field in the set's struct
	Doc        string
	Deprecated bool
	Type       Type // of the JSON body

	EventTypes []string // the event types that select it; never empty
	Action     string   // if not empty, the body's ActionProperty must also have this value
}

// ActionProperty is the top-level property that distinguishes events of the same type.
const ActionProperty = "action"
