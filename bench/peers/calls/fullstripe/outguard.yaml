name: stripe
document: ../_downloads/stripe.json
provider: stripe
operations: [GetCharges, GetChargesCharge, PostPaymentIntents]
