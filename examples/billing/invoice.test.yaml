cases:
  - name: the reply has the schema's order
    inputs: {number: 7}
    backends:
      - {request: GET http://invoices.example/invoices/7, type: application/json, body: '{"total": 9.90, "number": 7}'}
    expect:
      - local-name(/result/*:invoice/*[1]) = 'number'
    json: {invoice: {number: 7, total: 9.90}}
