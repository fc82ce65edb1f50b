openapi: 3.0.3
info:
  title: Sber-style acquirer
  version: "1.0"
  description: |
    A fictional API with the conventions of Sber's acquiring gateway; it is not Sber's own document.
    Every call is a POST of a form that contains the credentials, and every response is a 200.
servers:
  - url: https://acquirer.example/payment/rest
paths:
  /register.do:
    post:
      operationId: register
      summary: Registers an order and charges the customer's saved card.
      description: A repeat of an order number gets error 1, not the first result.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/RegisterRequest"}
      responses:
        "200":
          description: The order, or an error code.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RegisterResponse"}
  /getOrderStatusExtended.do:
    post:
      operationId: getOrderStatus
      summary: Finds an order by its id or by its number.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/StatusRequest"}
      responses:
        "200":
          description: The order, or an error code.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StatusResponse"}
  /refund.do:
    post:
      operationId: refund
      summary: Refunds all or part of an order. Each request is a new refund.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/RefundRequest"}
      responses:
        "200":
          description: Success, or an error code.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RefundResponse"}
components:
  schemas:
    RegisterRequest:
      type: object
      required: [userName, password, orderNumber, amount, currency, description]
      properties:
        userName: {type: string}
        password: {type: string, format: password}
        orderNumber: {type: string, maxLength: 36, description: Unique among the merchant's orders.}
        amount: {type: integer, format: int64, description: In minor units.}
        currency: {$ref: "#/components/schemas/Currency"}
        description: {type: string, description: Kept with the order.}
    RegisterResponse:
      type: object
      properties:
        errorCode: {$ref: "#/components/schemas/ErrorCode"}
        errorMessage: {type: string}
        order: {$ref: "#/components/schemas/Order"}
    StatusRequest:
      type: object
      required: [userName, password]
      properties:
        userName: {type: string}
        password: {type: string, format: password}
        orderId: {type: string}
        orderNumber: {type: string}
    StatusResponse:
      type: object
      properties:
        errorCode: {$ref: "#/components/schemas/ErrorCode"}
        errorMessage: {type: string}
        order: {$ref: "#/components/schemas/Order"}
    RefundRequest:
      type: object
      required: [userName, password, orderId, amount, currency]
      properties:
        userName: {type: string}
        password: {type: string, format: password}
        orderId: {type: string}
        amount: {type: integer, format: int64, description: In minor units.}
        currency: {$ref: "#/components/schemas/Currency"}
    RefundResponse:
      type: object
      properties:
        errorCode: {$ref: "#/components/schemas/ErrorCode"}
        errorMessage: {type: string}
    Order:
      type: object
      required: [orderId, orderNumber, orderStatus, amount, refundedAmount, currency, description]
      properties:
        orderId: {type: string}
        orderNumber: {type: string}
        orderStatus: {$ref: "#/components/schemas/OrderStatus"}
        amount: {type: integer, format: int64}
        refundedAmount: {type: integer, format: int64}
        currency: {$ref: "#/components/schemas/Currency"}
        description: {type: string}
    OrderStatus:
      type: integer
      format: int32
      description: 0 is registered, 2 paid, 4 refunded in full, 6 declined.
      enum: [0, 2, 4, 6]
    Currency:
      type: string
      description: The ISO 4217 number of the rouble or the euro.
      enum: ["643", "978"]
    ErrorCode:
      type: string
      description: |
        A success has 0, or no code.

        - 1: the order number is taken or malformed
        - 2: the card was declined
        - 5: access is denied
        - 6: there is no such order
        - 7: a system error; the request may have been applied
        - 8: the order does not have that much left to refund
      enum: ["0", "1", "2", "5", "6", "7", "8"]
