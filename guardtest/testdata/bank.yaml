openapi: 3.1.0
info: {title: Bank, version: "1"}
servers:
  - url: "{origin}/v1"
    variables: {origin: {default: "http://127.0.0.1"}}
security: [{token: []}, {oauth: []}]
paths:
  /charges:
    post:
      operationId: createCharge
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewCharge"}
      responses:
        "201": {$ref: "#/components/responses/Charge"}
  /charges/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getCharge
      responses:
        "200": {$ref: "#/components/responses/Charge"}
  /charges/{id}/refunds:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      operationId: createRefund
      responses:
        "200": {$ref: "#/components/responses/Charge"}
  /charges/{id}/flag:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    put:
      operationId: flagCharge
      responses:
        "204": {description: Flagged.}
  /payouts:
    post:
      operationId: createPayout
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reference, amount]
              properties: {reference: {type: string}, amount: {type: integer}}
      responses:
        "201": {$ref: "#/components/responses/Payout"}
        "451": {description: The recipient is blocked.}
    get:
      operationId: listPayouts
      parameters:
        - {name: reference, in: query, schema: {type: string}}
        - {name: status, in: query, schema: {type: string}}
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200":
          description: The payouts.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Payout"}}
                  next_cursor: {type: string}
  /payouts/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getPayout
      responses:
        "200": {$ref: "#/components/responses/Payout"}
    delete:
      operationId: deletePayout
      responses:
        "204": {description: Deleted.}
  /topups:
    post:
      operationId: createTopUp
      responses:
        "201": {$ref: "#/components/responses/Payout"}
        "202": {description: Not yet decided.}
    get:
      operationId: listTopUps
      responses:
        "200":
          description: The top-ups.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Payout"}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /oauth/token, scopes: {}}}}
  responses:
    Charge:
      description: The charge.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Charge"}
    Payout:
      description: The payout.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Payout"}
  schemas:
    Payout:
      type: object
      required: [id, reference, amount, status]
      properties:
        id: {type: string}
        reference: {type: string}
        amount: {type: integer}
        fee: {type: integer}
        status: {type: string, enum: [pending, succeeded, failed, canceled, returned]}
    NewCharge:
      type: object
      required: [amount]
      properties:
        amount: {type: integer, minimum: 1}
        currency: {type: string}
        note: {type: string}
        total: {type: string, description: In major units.}
        sentAt: {type: integer}
    Charge:
      type: object
      required: [id, amount, state]
      properties:
        id: {type: string}
        amount: {type: integer}
        state: {type: string, enum: [paid, declined, duplicate, refunded]}
