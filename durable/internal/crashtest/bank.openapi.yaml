openapi: 3.1.0
info: {title: Bank, version: "1"}
paths:
  /charges:
    post:
      operationId: charge
      parameters:
        - {name: Idempotency-Key, in: header, required: true, schema: {type: string}}
      requestBody: {$ref: "#/components/requestBodies/Payment"}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
  /transfers:
    post:
      operationId: transfer
      requestBody: {$ref: "#/components/requestBodies/Payment"}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
    get:
      operationId: find
      parameters:
        - {name: reference, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "404": {description: No payment has the reference.}
components:
  requestBodies:
    Payment:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [reference]
            properties:
              reference: {type: string}
  responses:
    Receipt:
      description: The receipt.
      content:
        application/json:
          schema:
            type: object
            required: [id]
            properties:
              id: {type: string}
