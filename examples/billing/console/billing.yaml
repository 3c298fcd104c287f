openapi: 3.1.0
info: {title: Billing, version: "1"}
paths:
  /invoices/{invoice}/write-off:
    post:
      operationId: write_off
      summary: Give up on what is open on an invoice.
      parameters:
        - {name: invoice, in: path, required: true, schema: {type: integer}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                cents: {type: integer, minimum: 1}
              required: [cents]
      responses:
        200: {description: It is written off.}
