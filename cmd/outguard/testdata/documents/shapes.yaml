# Every way in which a value can be represented in a request or a response.
openapi: 3.2.0
info: {title: "Shapes */ \"quoted\"\n//go:build never", version: "1"}
security: [{client: []}, {basic: []}]
paths:
  /everything/{day}/{size}/{rate}:
    put:
      operationId: everything
      parameters:
        - {name: day, in: path, required: true, schema: {type: string, format: date}}
        - {name: size, in: path, required: true, schema: {type: integer, enum: [1, 2]}}
        - {name: rate, in: path, required: true, schema: {type: number}}
        - {name: key, in: query, required: true, schema: {type: string}}
        - {name: Version, in: header, required: true, schema: {const: v1}}
        - {name: Idempotency-Key, in: header, schema: {type: string}}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Everything"}}}}
      responses:
        "200": {description: x, content: {application/json: {schema: {$ref: "#/components/schemas/Everything"}}}}
        "204": {description: x}
  /lists:
    post:
      operationId: lists
      requestBody: {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Tree"}}}}}
      responses:
        "200":
          description: x
          content: {application/json: {schema: {type: array, items: {type: [number, "null"]}}}}
  /either:
    post:
      operationId: either
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Expression"}}}
      responses:
        "200": {description: x, content: {application/json: {schema: {$ref: "#/components/schemas/Tree"}}}}
        "202": {description: x, content: {application/octet-stream: {}}}
  /files:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, required: [file], properties: {file: {type: string, format: binary}}}
      responses: {"200": {description: x, content: {text/plain: {schema: {type: string}}}}}
    put:
      operationId: replace
      requestBody: {content: {application/octet-stream: {}}}
      responses: {"200": {description: x, content: {application/json: {schema: {type: integer}}}}}
    get:
      operationId: download
      responses: {"200": {description: x, content: {"*/*": {}}}}
    head:
      operationId: probe
      responses: {"200": {description: x}}
  /events:
    get:
      operationId: events
      responses: {"200": {description: x, content: {text/event-stream: {schema: {$ref: "#/components/schemas/Tree"}}}}}
  /lines:
    get:
      operationId: lines
      responses: {"200": {description: x, content: {application/jsonl: {itemSchema: {$ref: "#/components/schemas/Tree"}}}}}
  /xml:
    get:
      operationId: xml
      responses: {"200": {description: x, content: {application/xml: {schema: {$ref: "#/components/schemas/Tree"}}}}}
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    client: {type: oauth2, flows: {clientCredentials: {tokenUrl: https://login.invalid/token, scopes: {}}}}
  schemas:
    Colour: {type: string, enum: [red, green, ""]}
    Tree:
      type: object
      required: [id, items]
      properties:
        id: {type: string, xml: {attribute: true}}
        status: {$ref: "#/components/schemas/Colour"}
        items: {type: array, items: {$ref: "#/components/schemas/Tree"}}
    Expression:
      oneOf:
        - {type: object, required: [not], properties: {not: {$ref: "#/components/schemas/Expression"}}}
        - {type: integer}
    Everything:
      type: object
      required: [key, id, secret, toColour, err, type, data, raw, bytes, at, total, grid, byName, text]
      properties:
        key: {type: boolean}
        id: {type: string, readOnly: true}
        secret: {$ref: "#/components/schemas/Colour", writeOnly: true}
        toColour: {$ref: "#/components/schemas/Colour"}
        err: {$ref: "#/components/schemas/Colour"}
        type: {const: everything}
        data: {$ref: "#/components/schemas/Expression"}
        raw: {}
        bytes: {type: string, format: byte}
        at: {type: string, format: date-time}
        total: {type: [integer, "null"]}
        amount: {type: [number, "null"]}
        name: {type: [string, "null"]}
        created: {type: string, format: date}
        grid: {type: array, items: {type: array, items: {$ref: "#/components/schemas/Colour"}}}
        byName: {type: object, additionalProperties: {$ref: "#/components/schemas/Tree"}}
        text: {anyOf: [{type: string}, {const: ""}]}
