openapi: 3.1.0
info: {title: Bank, version: "1"}
servers: [{url: "https://bank.example/v1"}]
security: [{token: []}]
paths:
  /payments:
    post:
      operationId: pay
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 64}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
      responses:
        "201": {description: Paid, content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}}
        "422": {description: Declined, content: {application/json: {schema: {$ref: "#/components/schemas/Decline"}}}}
  /payments/{id}/refunds/{refund}:
    put:
      operationId: refund
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {name: refund, in: path, required: true, schema: {type: string}}
        - {name: X-Request-Id, in: header, schema: {type: string}}
        - {name: tags, in: query, schema: {type: array, items: {type: string}}}
      responses:
        "200": {description: Refunded, content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}}
components:
  securitySchemes:
    token: {type: apiKey, in: header, name: X-Token}
    basic: {type: http, scheme: basic}
  schemas:
    Order:
      required: [amount]
      properties:
        amount: {type: integer}
        user_id: {type: string, maxLength: 20}
        speed: {type: string, enum: [slow, fast]}
    Payment:
      required: [id, status]
      properties:
        id: {type: string}
        status: {type: string, enum: [paid, failed]}
        source: {oneOf: [{$ref: "#/components/schemas/Card"}, {$ref: "#/components/schemas/Wallet"}]}
        parent: {$ref: "#/components/schemas/Payment"}
    Card: {properties: {last4: {type: string}}}
    Wallet: {properties: {phone: {type: string}}}
    Cash: {properties: {till: {type: string}}}
    Decline: {properties: {code: {type: string}}}
