openapi: 3.1.0
info: {title: Bank, version: "1"}
paths:
  /keyed:
    post:
      operationId: keyed
      parameters:
        - {name: Idempotency-Key, in: header, required: true, schema: {type: string}}
      requestBody: {$ref: "#/components/requestBodies/Order"}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
  /unkeyed:
    post:
      operationId: unkeyed
      requestBody: {$ref: "#/components/requestBodies/Order"}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
  /charges:
    get:
      operationId: find
      parameters:
        - {name: order, in: query, required: true, schema: {type: integer}}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "404": {description: The order is not charged.}
components:
  requestBodies:
    Order:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [order]
            properties:
              order: {type: integer}
  responses:
    Receipt:
      description: The receipt.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {type: string, enum: [paid]}
