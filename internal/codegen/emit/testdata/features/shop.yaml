# One of each kind of body, stream, union, key, credential and page.
openapi: 3.2.0
info: {title: Shop, version: "1"}
servers: [{url: "https://api.example.com/v1"}]
security: [{}, {oauth: ["payments:write", "payments:read"]}, {oauth: [admin]}, {login: []}, {token: []}, {session: []}, {ticket: []}]
paths:
  /payments:
    post:
      operationId: pay
      summary: Take a payment
      description: Charges the payer at once.
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 64}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}
      responses:
        "200":
          description: Taken
          content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}
        "402":
          description: Declined
          content: {application/json: {schema: {$ref: "#/components/schemas/Decline"}}}
    get:
      operationId: listPayments
      parameters:
        - {name: after, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Payment"}}
                  has_more: {type: boolean}
  /refunds:
    post:
      operationId: refund
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [idempotency_key]
              properties:
                idempotency_key: {type: string}
                reason: {type: string}
              additionalProperties: {type: string}
      responses: {"204": {description: Done}}
  /customers:
    post:
      operationId: addCustomer
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, minLength: 1}
                tags: {type: array, items: {type: string}}
                limit: {$ref: "#/components/schemas/Money"}
                metadata: {type: object, additionalProperties: {type: string}}
                credits: {type: array, items: {$ref: "#/components/schemas/Money"}}
            encoding:
              metadata: {style: deepObject, explode: true}
              credits: {style: deepObject, explode: true}
      responses: {"204": {description: Done}}
    get:
      operationId: listCustomers
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  names: {type: array, items: {type: string}}
                  page: {type: object, properties: {next: {type: [string, "null"]}, seen: {type: string, format: date-time}}}
  /tags:
    get:
      operationId: listTags
      parameters: [{name: offset, in: query, schema: {type: integer, format: int32}}]
      responses: &texts
        "200":
          description: A page
          content: {application/json: {schema: {type: array, items: {type: string}}}}
  /cities:
    get:
      operationId: listCities
      responses: *texts
  /search/{area}/{kinds}:
    get:
      operationId: search
      parameters:
        - {name: area, in: path, required: true, style: matrix, explode: true, schema: {type: object, additionalProperties: {type: integer}}}
        - {name: kinds, in: path, required: true, style: label, schema: {type: array, items: {type: string}}}
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: ids, in: query, style: pipeDelimited, schema: {type: array, items: {type: integer}}}
        - {name: price, in: query, content: {application/json: {schema: {$ref: "#/components/schemas/Money"}}}}
        - {name: X-Trace, in: header, schema: {type: array, items: {type: string}}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses:
        "200":
          description: Found
          content: {text/plain: {schema: {type: string}}}
  /files:
    put:
      operationId: putFile
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody:
        required: true
        content: {"*/*": {schema: {type: string, format: binary}}}
      responses:
        "200":
          description: The file
          content: {application/octet-stream: {}}
    post:
      operationId: addFile
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                purpose: {type: string}
                file: {type: string, format: binary}
      responses: {"204": {description: Done}}
  /invoices:
    post:
      operationId: addInvoice
      requestBody:
        required: true
        content: {application/xml: {schema: {$ref: "#/components/schemas/Invoice"}}}
      responses:
        "200":
          description: Added
          content: {application/xml: {schema: {$ref: "#/components/schemas/Invoice"}}}
  /balance:
    get:
      operationId: readBalance
      responses:
        "200":
          description: The balance, or each change of it
          content:
            application/json: {schema: {$ref: "#/components/schemas/Money"}}
            text/event-stream: {schema: {$ref: "#/components/schemas/Money"}}
  /ledger:
    get:
      operationId: readLedger
      responses:
        "200":
          description: Each entry
          content: {application/jsonl: {itemSchema: {$ref: "#/components/schemas/Money"}}}
  /rules:
    put:
      operationId: putRule
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
      responses:
        "200":
          description: The rule
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
components:
  securitySchemes:
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: "https://api.example.com/v1/token", scopes: {}}}}
    login: {type: http, scheme: basic}
    token: {type: http, scheme: bearer}
    session: {type: apiKey, in: cookie, name: session}
    ticket: {type: apiKey, in: query, name: ticket}
  schemas:
    Money:
      type: object
      required: [value, currency]
      properties:
        value: {type: integer}
        currency: {type: string}
    Payment:
      type: object
      required: [amount, method]
      properties:
        id: {type: string}
        amount: {$ref: "#/components/schemas/Money"}
        method: {$ref: "#/components/schemas/Method"}
        status: {type: string, enum: [pending, paid]}
        fee: {type: number}
        note: {type: [string, "null"]}
        created: {type: string, format: date-time}
        due: {type: string, format: date}
        receipt: {type: string, format: byte}
        parts: {type: array, items: {$ref: "#/components/schemas/Money"}}
        payer: {$ref: "#/components/schemas/Payer"}
        metadata: {type: object, additionalProperties: {type: string}}
        "odd, \"name\" `x`": {type: string}
    Method:
      oneOf: [{$ref: "#/components/schemas/Card"}, {$ref: "#/components/schemas/Transfer"}]
      discriminator:
        propertyName: type
        mapping: {card: "#/components/schemas/Card", transfer: "#/components/schemas/Transfer"}
    Card:
      type: object
      required: [type, last4]
      properties: {type: {type: string}, last4: {type: string}}
    Transfer:
      type: object
      required: [iban]
      properties: {iban: {type: string}}
    Payer:
      anyOf:
        - {title: ID, type: string}
        - {title: Mail, type: object, required: [email], properties: {email: {type: string}, parent: {$ref: "#/components/schemas/Payer"}}}
        - {title: Phone, type: object, required: [phone], properties: {phone: {type: string}, parent: {$ref: "#/components/schemas/Payer"}}}
    Decline:
      type: object
      required: [code]
      properties: {code: {type: string}}
    Rule:
      oneOf:
        - {title: Not, type: object, required: [rule], properties: {rule: {$ref: "#/components/schemas/Rule"}}}
        - {title: Limit, type: object, required: [rule], properties: {rule: {$ref: "#/components/schemas/Rule"}, times: {type: integer}}}
        - {title: Allow, type: object, required: [kind], properties: {kind: {const: allow}}}
        - {title: Day, type: string, format: date}
        - {title: Level, type: string, enum: [low, high]}
        - {title: Script, type: string}
        - {title: Count, type: integer}
        - {title: Share, type: number}
    Invoice:
      type: object
      xml: {name: invoice, namespace: "urn:shop"}
      required: [id, total]
      properties:
        id: {type: integer, xml: {attribute: true}}
        total: {$ref: "#/components/schemas/Money"}
        paid: {type: boolean}
        lines: {type: array, xml: {wrapped: true}, items: {type: string, xml: {name: line}}}
        notes: {type: array, items: {type: string, xml: {name: note}}}
