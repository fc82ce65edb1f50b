openapi: 3.0.3
info: {title: Kiosk, version: "1"}
servers: [{url: "https://kiosk.example.com"}]
security: [{key: []}]
paths:
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getOrder
      parameters:
        - {name: expand, in: query, explode: false, schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: parts/order.yaml}
              examples:
                valid: {value: {item: tea, price: 1.10}}
                undeclared: {value: {item: tea, colour: green}}
                mistyped: {value: {item: true}}
    put:
      operationId: putOrder
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: parts/order.yaml}
      responses:
        "204": {description: Stored.}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
