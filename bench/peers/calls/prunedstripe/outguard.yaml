name: stripe
document: ../_downloads/stripe.json
provider: stripe
operations: [GetCharges, GetInvoices, GetRefunds]

properties: # written by `outguard prune`
  - Charge.amount
  - Charge.created
  - Charge.currency
  - Charge.id
  - Charge.status
  - GetChargesResponse.data
  - GetInvoicesResponse.data
  - GetRefundsResponse.data
  - Invoice.created
  - Invoice.currency
  - Invoice.id
  - Invoice.status
  - Invoice.total
  - Refund.amount
  - Refund.created
  - Refund.currency
  - Refund.id
  - Refund.status
