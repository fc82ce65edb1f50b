openapi: 3.0.3
info: {title: Bank, version: "1"}
servers: [{url: "https://bank.example"}]
paths:
  /charges:
    post:
      operationId: createCharge
      parameters: [{name: Idempotency-Key, in: header, required: true, schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewCharge"}}}}
      responses:
        "201": {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Charge"}}}}
        4XX: {description: rejected, content: {application/json: {schema: {$ref: "#/components/schemas/Rejection"}}}}
  /charges/{id}:
    get:
      operationId: getCharge
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Charge"}}}}
  /charges/{id}/refunds:
    post:
      operationId: createRefund
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: ok}
components:
  schemas:
    NewCharge:
      type: object
      required: [amount, note]
      properties: {amount: {type: integer, format: int64}, note: {type: string}}
    Charge:
      type: object
      required: [id, state, next]
      properties: {id: {type: string}, state: {$ref: "#/components/schemas/State"}, next: {type: string}}
    State: {type: string, enum: [open, paid]}
    Rejection:
      type: object
      required: [code]
      properties: {code: {type: string}}
