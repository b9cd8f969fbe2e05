cases:
  - name: low stock mails both managers
    inputs: {product: CD}
    backends:
      - request: POST http://company.example/hk
        containing: WHERE Product = 'CD'
        soap: <r><Quantity>60</Quantity><Manager>hk@company.example</Manager></r>
      - request: POST http://company.example/us
        soap: <r><Quantity>20</Quantity><Manager>us@company.example</Manager></r>
      - {request: POST http://company.example/mail, containing: hk@, soap: <r/>}
      - {request: POST http://company.example/mail, containing: us@, soap: <r/>}
    expect:
      - sum(/result/Quantity) = 80

  - name: a branch is down
    inputs: {product: CD}
    backends:
      - {request: POST http://company.example/*, unreachable: true}
    status: 502
    expect:
      - contains(/fault/message, 'could not be reached')
