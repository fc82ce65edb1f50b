# yaml-language-server: $schema=../../../../../internal/codegen/configschema/outguard.schema.json
document: courier.openapi.yaml
