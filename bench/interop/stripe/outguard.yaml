document: ../downloads/stripe.json
provider: stripe
