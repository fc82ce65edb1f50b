openapi: 3.1.0
info: {title: Courier, version: "1"}
paths:
  /parcels:
    post:
      operationId: createParcel
      responses:
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Parcel"}}}}
      callbacks:
        onPickup:
          "{$request.query.url}":
            post:
              requestBody:
                content:
                  application/json:
                    schema: {type: object, required: [driver], properties: {type: {const: parcel.collected}, driver: {type: string}}}
webhooks:
  parcel_delivered:
    post:
      description: The recipient has the parcel.
      requestBody: {$ref: "#/components/requestBodies/ParcelChange"}
  parcel_lost:
    post:
      requestBody: {$ref: "#/components/requestBodies/ParcelChange"}
x-webhooks:
  damage-claim:
    post:
      requestBody: {content: {application/json: {}}}
  damage-claim-opened:
    post:
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {action: {enum: [opened]}, amount: {type: integer}}}
  route-was-changed:
    post:
      operationId: route/change-stop
      requestBody: {content: {application/json: {schema: {type: object, properties: {action: {enum: [change_stop]}, type: {enum: [van, bicycle]}}}}}}
components:
  requestBodies:
    ParcelChange: {content: {application/json: {schema: {$ref: "#/components/schemas/ParcelChange"}}}}
  schemas:
    Parcel: {type: object, required: [id], properties: {id: {type: string}}}
    ParcelChange:
      type: object
      required: [type, data]
      properties:
        type: {enum: [parcel.delivered, parcel.lost]}
        data: {$ref: "#/components/schemas/Parcel"}
    Invoice: {type: object, required: [total], properties: {total: {type: integer}}}
