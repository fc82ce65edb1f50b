openapi: 3.0.3
info: {title: Billing, version: 2031-04-05.acacia}
paths:
  /bills:
    get:
      operationId: listBills
      parameters:
        - {name: starting_after, in: query, schema: {type: string}}
        - {name: filter, in: query, allowReserved: true, schema: {type: string}}
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                required: [data, has_more]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Bill"}}
                  has_more: {type: boolean}
    post:
      operationId: addBill
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              required: [terms]
              properties:
                terms: {properties: {days: {type: integer}}}
                lines: {type: array, items: {properties: {text: {type: string}}}}
            encoding: {terms: {style: deepObject, explode: true}, lines: {style: deepObject, explode: true}}
      responses:
        "200": {$ref: "#/components/schemas/Bill"}
  /exports:
    post:
      operationId: startExport
      responses:
        "303": {description: The export}
        "307": {description: Another region}
  /scans:
    post:
      operationId: addScan
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              properties:
                pages: {type: array, items: {type: string}}
                link: {properties: {public: {type: boolean}}}
            encoding:
              pages:
                style: pipeDelimited
                contentType: text/csv
                headers: {Content-Language: {schema: {type: string, default: de}}}
              link: {style: deepObject, explode: true}
      responses:
        "204": {description: Stored}
components:
  schemas:
    Bill:
      required: [id]
      properties:
        id: {type: string}
        total: {type: integer}
