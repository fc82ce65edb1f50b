document: introspection.openapi.yaml
overrides: {introspectToken: read}
