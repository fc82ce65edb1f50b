openapi: 3.0.3
info: {title: Shop, version: "1"}
servers:
  - url: https://shop.example
paths:
  /orders:
    get:
      operationId: listOrders
      responses:
        "200": {description: The orders., content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
    post:
      operationId: importOrders
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
      responses:
        "204": {description: Done.}
  /orders/events:
    get:
      operationId: watchOrders
      responses:
        "200": {description: Each change., content: {text/event-stream: {schema: {$ref: "#/components/schemas/Order"}}}}
  /charges:
    post:
      operationId: charge
      requestBody: {required: true, content: {application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/ChargeForm"}}}}
      responses:
        "204": {description: Done.}
  /files:
    post:
      operationId: upload
      requestBody: {required: true, content: {multipart/form-data: {schema: {$ref: "#/components/schemas/Evidence"}}}}
      responses:
        "204": {description: Done.}
  /methods:
    get:
      operationId: listMethods
      responses:
        "200": {description: Selected by a discriminator., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Method"}}}}}
  /payees:
    get:
      operationId: listPayees
      responses:
        "200": {description: Selected by their properties., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Payee"}}}}}
components:
  schemas:
    Page:
      type: object
      required: [data]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Order"}}
    Amount:
      type: object
      required: [value, currency]
      properties:
        value: {type: integer, format: int64}
        currency: {type: string}
    Order:
      type: object
      required: [id, amount]
      properties:
        id: {type: string}
        amount: {$ref: "#/components/schemas/Amount"}
        status: {type: string}
        note: {type: string}
        paid: {type: boolean}
        created: {type: string, format: date-time}
        tags: {type: array, items: {type: string}}
        parts: {type: array, items: {$ref: "#/components/schemas/Amount"}}
        metadata: {type: object, additionalProperties: {type: string}}
    ChargeForm:
      type: object
      required: [amount, currency, customer, description, capture, expand]
      properties:
        amount: {type: integer, format: int64}
        currency: {type: string}
        customer: {type: string}
        description: {type: string}
        capture: {type: boolean}
        expand: {type: array, items: {type: string}}
    Evidence:
      type: object
      required: [purpose, file]
      properties:
        purpose: {type: string}
        file: {type: string, format: binary}
    Method:
      oneOf: [{$ref: "#/components/schemas/Card"}, {$ref: "#/components/schemas/Account"}]
      discriminator:
        propertyName: type
        mapping: {card: "#/components/schemas/Card", account: "#/components/schemas/Account"}
    Card:
      type: object
      required: [type, last4, year]
      properties:
        type: {type: string}
        last4: {type: string}
        year: {type: integer, format: int64}
        holder: {type: string}
    Account:
      type: object
      required: [type, iban]
      properties:
        type: {type: string}
        iban: {type: string}
        holder: {type: string}
    Payee:
      oneOf: [{$ref: "#/components/schemas/Person"}, {$ref: "#/components/schemas/Company"}]
    Person:
      type: object
      required: [id, surname]
      properties:
        id: {type: string}
        surname: {type: string}
        country: {type: string}
    Company:
      type: object
      required: [id, registration]
      properties:
        id: {type: string}
        registration: {type: string}
        country: {type: string}
