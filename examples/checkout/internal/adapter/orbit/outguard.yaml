document: orbit.openapi.yaml
# The document states these guarantees only in prose. With replays, the rejection of a
# retry also resolves a first request whose response was lost.
idempotency: {lifetime: 24h, replays: true}

properties: # written by `outguard prune`
  - Charge.amount
  - Charge.id
  - Charge.reference
  - Charge.refunded
  - Charge.state
  - ChargeEventData
  - ChargeEventData.charge
  - ChargeEventData.key
  - Money.currency
  - Money.value
  - NewCharge.amount
  - NewCharge.reference
  - Rejection.code
