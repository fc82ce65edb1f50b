openapi: 3.1.0
info:
  title: Orbit
  version: "1.0"
  description: A fictional payment provider that uses JSON and takes its idempotency key in a header.
servers:
  - url: https://orbit.example/v1
security:
  - token: []
paths:
  /charges:
    post:
      operationId: createCharge
      summary: Charges the customer's saved card.
      parameters:
        - name: Idempotency-Key
          in: header
          required: true
          description: For 24 hours, a repeat gets the first request's response, even a rejection.
          schema: {type: string, maxLength: 64}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewCharge"}
      responses:
        "201": {$ref: "#/components/responses/Charge"}
        4XX: {$ref: "#/components/responses/Rejection"}
  /charges/{id}:
    parameters:
      - $ref: "#/components/parameters/ChargeID"
    get:
      operationId: getCharge
      summary: Returns a charge.
      responses:
        "200": {$ref: "#/components/responses/Charge"}
        4XX: {$ref: "#/components/responses/Rejection"}
  /charges/{id}/refunds:
    parameters:
      - $ref: "#/components/parameters/ChargeID"
    post:
      operationId: createRefund
      summary: Refunds all or part of a charge. Each request is a new refund.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Money"}
      responses:
        "204": {description: The money was refunded.}
        4XX: {$ref: "#/components/responses/Rejection"}
webhooks:
  charge.captured:
    post:
      summary: Reports a captured charge. It is signed as Standard Webhooks specifies.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [type, data]
              properties:
                type: {type: string}
                data: {$ref: "#/components/schemas/ChargeEventData"}
      responses:
        "200": {description: The event was stored.}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    ChargeID:
      name: id
      in: path
      required: true
      schema: {type: string}
  responses:
    Charge:
      description: The charge.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Charge"}
    Rejection:
      description: The request changed nothing.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Rejection"}
  schemas:
    NewCharge:
      type: object
      required: [reference, amount]
      properties:
        reference: {type: string, description: The merchant's name for the order.}
        amount: {$ref: "#/components/schemas/Money"}
    Charge:
      type: object
      required: [id, reference, state, amount, refunded]
      properties:
        id: {type: string}
        reference: {type: string}
        state: {$ref: "#/components/schemas/ChargeState"}
        amount: {$ref: "#/components/schemas/Money"}
        refunded: {type: integer, format: int64, description: In minor units.}
    ChargeEventData:
      type: object
      required: [key, charge]
      properties:
        key: {type: string, description: The Idempotency-Key of the request that created the charge.}
        charge: {$ref: "#/components/schemas/Charge"}
    ChargeState:
      type: string
      enum: [processing, captured, returned]
    Money:
      type: object
      required: [value, currency]
      properties:
        value: {type: integer, format: int64, description: In minor units.}
        currency: {$ref: "#/components/schemas/Currency"}
    Currency:
      type: string
      enum: [RUB, EUR]
    Rejection:
      type: object
      required: [code]
      properties:
        code: {$ref: "#/components/schemas/RejectionCode"}
    RejectionCode:
      type: string
      enum: [card_declined, key_reused, not_found, not_refundable]
