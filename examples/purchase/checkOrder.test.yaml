cases:
  - name: a large order is enriched, and then audited
    body: <order><product>DVD</product><quantity>500</quantity></order>
    backends:
      - {request: POST http://handlers.example/authenticate, status: 204}
      - {request: POST http://handlers.example/validate, status: 204}
      - {request: POST http://company.example/*, soap: <r><Quantity>300</Quantity></r>}
      - {request: POST http://handlers.example/audit, containing: <priority>bulk, status: 202}
    expect:
      - /result/order/priority = 'bulk'

  - name: a failed audit stops nothing
    body: <order><product>DVD</product><quantity>1</quantity></order>
    backends:
      - {request: POST http://handlers.example/audit, status: 500}
      - {request: POST http://handlers.example/*te, status: 204}
    expect:
      - not(//priority)
