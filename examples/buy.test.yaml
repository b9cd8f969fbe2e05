cases:
  - name: three at 1.10 cost 3.30
    inputs: {product: Tape, quantity: 3, card: "4111111111111111"}
    backends:
      - {request: POST http://stock.example/reservations, type: application/json, body: '{"id": 5, "unitPrice": 1.10}'}
      - request: POST http://pay.example/charges
        containing: '"amount":3.30'
        sent_headers: {Idempotency-Key: "*-*"}
        type: application/json
        body: '{"charged": 3.30}'
    status: 201
    reply_headers: {Location: /purchases/5}
    json: {charged: 3.30}
  - name: a declined card gives the goods back
    inputs: {product: Tape, quantity: 3, card: "4000000000000002"}
    backends:
      - {request: POST http://stock.example/reservations, type: application/json, body: '{"id": 5, "unitPrice": 1.10}'}
      - {request: POST http://pay.example/charges, status: 402, type: application/json, body: '{"code": "INSUFFICIENT_FUNDS"}'}
      - {request: DELETE http://stock.example/reservations/5, times: 1, status: 204}
    status: 402
    expect:
      - /fault/detail/reason = 'INSUFFICIENT_FUNDS'
