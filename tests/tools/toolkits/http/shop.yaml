openapi: 3.0.3
info:
  title: Shop
  version: 2024-01-31
servers:
  - url: http://127.0.0.1:9/never
paths:
  /orders:
    get:
      operationId: listOrders
      parameters:
        - {name: status, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: "page[size]", in: query, schema: {type: integer, default: 20}}
        - {name: paid, in: query, schema: {type: boolean}}
        - {name: since, in: query, schema: {type: string, default: 2024-01-31}}
      responses:
        200: {description: The orders}
  /orders/export:
    get:
      operationId: exportOrders
  /orders/{order_id}:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    get:
      operationId: getOrder
      summary: Read an order.
    delete:
      summary: Cancel an order
  /orders/{order_id}/refunds:
    post:
      operationId: refundOrder
      summary: Refund an order
      description: Returns money to the café's customer.
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - {name: Idempotency-Key, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Refund"
      responses:
        201:
          $ref: other.yaml#/Created
  /refunds:
    get:
      operationId: listRefunds
      parameters:
        - {name: key, in: query, schema: {type: string}}
  /refunds/{key}:
    get:
      operationId: getRefund
  /logins:
    post:
      operationId: logins/create
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              properties:
                name: {type: string}
                password: {type: string, format: password}
components:
  parameters:
    OrderId: {name: order_id, in: path, required: true, schema: {type: string}}
  schemas:
    Record:
      type: object
      required: [id]
      properties:
        id: {type: integer, readOnly: true}
    Refund:
      allOf:
        - $ref: "#/components/schemas/Record"
        - type: object
          required: [amount]
          properties:
            amount: {type: number, minimum: 0, exclusiveMinimum: true, multipleOf: 0.01}
            country: {type: string, enum: [NO, SE], nullable: true}
            at: {type: string, enum: [12:30, 010]}
            note: {type: string, pattern: '^\p{L}+$'}
            replaces:
              nullable: true
              allOf:
                - $ref: "#/components/schemas/Refund"
