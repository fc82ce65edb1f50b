// Package wire encodes a generated client's values as requests and decodes
// responses into its values.
//
// An adapter uses the types that generated code refers to ([Nullable], [Date],
// [File], [Basic], [OAuth2], [Events] and [Lines]). It uses [Capture] and
// [WithHeader] for the status and headers that a method's signature omits, and
// [DecodeEvent] for the body of a webhook.
//
// The remaining API, mainly [Client] and [Operation], is for generated code
// only. It may change in any release; the client must then be regenerated.
package wire

// RegenerateTheClientUnlessVersion1 is referenced by every generated client. It
// is renamed whenever older generated code becomes incompatible with this
// package, so that such code fails to compile.
const RegenerateTheClientUnlessVersion1 = true
