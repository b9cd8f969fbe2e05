cases:
  - name: the client cannot choose its priority
    body: <order><product>DVD</product><quantity>900</quantity><priority>bulk</priority></order>
    backends:
      - {request: POST http://company.example/*, soap: <r><Quantity>300</Quantity></r>}
    expect:
      - count(//priority) = 1 and //priority = 'backorder'
