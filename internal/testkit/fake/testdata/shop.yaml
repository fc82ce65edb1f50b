openapi: 3.1.0
info: {title: Shop, version: "1"}
servers: [{url: /v1}]
security: [{token: []}, {ticket: []}, {login: []}, {oauth: []}]
paths:
  /orders:
    post:
      operationId: createOrder
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 20}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewOrder"}
      responses:
        "201":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
              examples:
                unfit: {value: {id: 7, state: open}}
                fit: {value: {id: ord_1, state: open}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listOrders
      parameters:
        - {name: limit, in: query, required: true, schema: {type: integer, maximum: 100}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  next_cursor: {type: string}
                  errors: {type: array, items: {type: string}}
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    put:
      operationId: putOrder
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/NewOrder"}
            encoding: {lines: {style: deepObject, explode: true}}
      responses: {"204": {description: Stored.}}
    delete:
      operationId: deleteOrder
      responses: {"204": {description: Gone.}}
  /orders/{id}.xml:
    get:
      operationId: exportOrder
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200":
          description: The order.
          content:
            application/xml:
              schema: {$ref: "#/components/schemas/Order"}
  /orders/events:
    get:
      operationId: watchOrders
      responses:
        "200":
          description: Changes.
          content:
            text/event-stream:
              schema: {$ref: "#/components/schemas/Order"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    login: {type: http, scheme: basic}
    ticket: {type: apiKey, in: query, name: ticket}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /v1/oauth/token, scopes: {}}}}
  responses:
    Error:
      description: An error.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [type]
                properties:
                  type: {type: string, enum: [api_error, idempotency_error, invalid_request_error]}
                  message: {type: string}
  schemas:
    NewOrder:
      type: object
      required: [amount]
      properties:
        amount: {type: integer, minimum: 1}
        pin: {type: string, format: password}
        lines:
          type: array
          items: {type: object, required: [count], properties: {count: {type: integer}, gift: {type: boolean}}}
    Order:
      type: object
      required: [id, state]
      xml: {name: order}
      properties:
        id: {type: string, examples: [ord_2], xml: {attribute: true}}
        state: {type: string, enum: [open, paid]}
