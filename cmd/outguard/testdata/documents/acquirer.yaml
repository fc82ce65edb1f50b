# A payment API with the traits that real ones have: an envelope, decimal amounts, nested
# transactions, minor enums, card data and optional properties that decide the result.
openapi: 3.1.0
info: {title: Acquirer, version: "1"}
servers: [{url: https://acquirer.invalid}]
paths:
  /payments:
    post:
      operationId: createPayment
      parameters: [&key {name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PaymentRequest"}}}}
      responses:
        "200": &payment
          description: The payment.
          content: {application/json: {schema: {properties: {payment: {$ref: "#/components/schemas/Payment"}}}}}
    get:
      operationId: listPayments
      parameters: [{name: limit, in: query, schema: {type: integer, format: int32}}]
      responses:
        "200":
          description: The payments.
          content: {application/json: {schema: {properties: {data: {type: array, items: {$ref: "#/components/schemas/Payment"}}}}}}
  /payments/{payment_id}:
    get:
      operationId: getPayment
      parameters: [&id {name: payment_id, in: path, required: true, schema: {type: string}}]
      responses: {"200": *payment}
  /payments/{payment_id}/cancel:
    post:
      operationId: cancelPayment
      parameters: [*id]
      responses: {"204": {description: Canceled.}}
  /refunds:
    post:
      operationId: createRefund
      parameters: [*key]
      requestBody:
        required: true
        content: {application/json: {schema: {properties: {payment_id: {type: string}, amount: {$ref: "#/components/schemas/Money"}}}}}
      responses:
        "200":
          description: The refund.
          content: {application/json: {schema: {properties: {id: {type: string}, status: {enum: [succeeded, failed]}}}}}
  /orders:
    post:
      operationId: createOrder
      parameters: [*key]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [merchant, amount]
              properties:
                merchant: {type: string}
                amount: {type: integer}
                capture_method: {enum: [automatic, manual]}
                metadata: {additionalProperties: {type: string}}
                card: {$ref: "#/components/schemas/Card"}
                payment_token: {type: string}
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema:
                properties:
                  id: {type: string}
                  status: {enum: [COMPLETED, SAVED]}
                  purchase_units:
                    type: array
                    items:
                      properties:
                        payments:
                          properties:
                            captures: {type: array, items: {properties: {id: {type: string}, status: {enum: [COMPLETED, DECLINED]}}}}
  /cards:
    post:
      operationId: saveCard
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Card"}}}}
      responses: {"204": {description: Saved.}}
components:
  schemas:
    Money:
      required: [value, currency]
      properties:
        value: {type: string, pattern: '^\d+(\.\d+)?$'}
        currency: {enum: [EUR, JPY, KWD]}
    Card:
      required: [number, cvc]
      properties: {number: {type: string}, cvc: {type: string}}
    PaymentRequest:
      required: [amount]
      properties:
        amount: {$ref: "#/components/schemas/Money"}
        customer: {properties: {email_address: {type: string}}}
        items: {type: array, items: {required: [name, qty], properties: {name: {type: string}, qty: {type: integer, format: int32}}}}
        expires_at: {type: string, format: date-time}
        channel: {enum: [WEB, PHONE]}
        metadata: {additionalProperties: {type: string}}
    Payment:
      properties:
        id: {type: string}
        state: {enum: [processing, succeeded, refused]}
        amount: {$ref: "#/components/schemas/Money"}
        created: {type: integer, format: unix-time}
        cancellation_details: {properties: {reason: {enum: [expired_card, fraud]}}}
