name: stripe
document: payments.openapi.yaml
provider: stripe
operations: [createPaymentIntent]
schemas: [payment_intent]
