# A subset of Stripe's API that declares every property of the payment intent in testdata/event.json.
openapi: 3.1.0
info: {title: Payments, version: "1"}
paths:
  /v1/payment_intents:
    post:
      operationId: createPaymentIntent
      responses:
        "200": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/payment_intent"}}}}
components:
  schemas:
    payment_intent:
      type: object
      required: [id, object, created, livemode, status]
      properties:
        id: {type: string}
        object: {enum: [payment_intent]}
        amount: {type: integer}
        amount_capturable: {type: integer}
        amount_received: {type: integer}
        application: {type: [string, "null"]}
        application_fee_amount: {type: [integer, "null"]}
        automatic_payment_methods:
          type: [object, "null"]
          properties: {allow_redirects: {enum: [always, never]}, enabled: {type: boolean}}
        canceled_at: {type: [integer, "null"]}
        cancellation_reason: {type: [string, "null"]}
        capture_method: {enum: [automatic, automatic_async, manual]}
        client_secret: {type: [string, "null"]}
        confirmation_method: {enum: [automatic, manual]}
        created: {type: integer}
        currency: {type: string}
        customer: {type: [string, "null"]}
        description: {type: [string, "null"]}
        latest_charge: {type: [string, "null"]}
        livemode: {type: boolean}
        metadata: {type: object, additionalProperties: {type: string}}
        on_behalf_of: {type: [string, "null"]}
        payment_method: {type: [string, "null"]}
        payment_method_options:
          type: [object, "null"]
          properties:
            card:
              type: object
              properties: {network: {type: [string, "null"]}, request_three_d_secure: {enum: [any, automatic, challenge]}}
        payment_method_types: {type: array, items: {type: string}}
        receipt_email: {type: [string, "null"]}
        review: {type: [string, "null"]}
        setup_future_usage: {type: [string, "null"]}
        shipping:
          type: [object, "null"]
          properties:
            name: {type: string}
            address:
              type: object
              properties: {city: {type: string}, country: {type: string}, line1: {type: string}, postal_code: {type: string}}
        statement_descriptor: {type: [string, "null"]}
        status: {enum: [canceled, processing, requires_action, succeeded]}
        transfer_group: {type: [string, "null"]}
