document: sber.openapi.yaml
overrides:
  # The document declares no key, but the bank accepts an order number only once.
  register: {key: {member: orderNumber}}
  # A POST that only reads.
  getOrderStatus: read
