openapi: 3.1.0
info: {title: Token introspection (RFC 7662) and revocation (RFC 7009), version: "1"}
security: [{oauth: [introspect]}]
paths:
  /introspect:
    post:
      operationId: introspectToken
      requestBody: {$ref: "#/components/requestBodies/Token"}
      responses:
        "200":
          description: The state of the token
          content:
            application/json:
              schema:
                required: [active]
                properties:
                  active: {type: boolean}
  /revoke:
    post:
      operationId: revokeToken
      requestBody: {$ref: "#/components/requestBodies/Token"}
      responses:
        "200": {description: The token is revoked}
components:
  requestBodies:
    Token:
      required: true
      content:
        application/x-www-form-urlencoded:
          schema:
            required: [token]
            properties:
              token: {type: string}
  securitySchemes:
    oauth:
      type: oauth2
      flows:
        clientCredentials: {tokenUrl: token, scopes: {introspect: Inspect and revoke tokens}}
