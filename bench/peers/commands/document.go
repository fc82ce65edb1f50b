package main

import "fmt"

const (
	documentHeader = `openapi: 3.0.3
info: {title: Items, version: "1"}
servers: [{url: "https://items.example"}]
paths:
`
	resourcePaths = `  /items%[1]d:
    post:
      operationId: createItem%[1]d
      parameters: [{name: Idempotency-Key, in: header, required: true, schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft%[1]d"}}}}
      responses:
        "200": {description: The item., content: {application/json: {schema: {$ref: "#/components/schemas/Item%[1]d"}}}}
  /items%[1]d/{id}:
    get:
      operationId: getItem%[1]d
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The item., content: {application/json: {schema: {$ref: "#/components/schemas/Item%[1]d"}}}}
`
	// Each item refers to an earlier one, so the schemas form a tree.
	resourceSchemas = `    Draft%[1]d:
      type: object
      required: [amount, currency]
      properties: {amount: {type: integer, format: int64}, currency: {type: string}, note: {type: string}}
    Item%[1]d:
      type: object
      required: [id, status]
      properties: {id: {type: string}, status: {type: string, enum: [open, paid]}, created: {type: string, format: date-time},
        tags: {type: array, items: {type: string}}, parent: {$ref: "#/components/schemas/Item%[2]d"}%[3]s}
`
)

// buildDocument returns a document with resourceCount resources, and adds extraProperties to each response schema.
func buildDocument(resourceCount int, extraProperties string) []byte {
	text := []byte(documentHeader)
	for i := range resourceCount {
		text = fmt.Appendf(text, resourcePaths, i)
	}
	text = append(text, "components:\n  schemas:\n"...)
	for i := range resourceCount {
		text = fmt.Appendf(text, resourceSchemas, i, i/10, extraProperties)
	}
	return text
}
