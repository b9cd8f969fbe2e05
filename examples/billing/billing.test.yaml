contract: billing
namespaces: {b: "urn:billing"}
cases:
  - name: an unknown invoice is the declared fault
    body: <getInvoice xmlns="urn:billing"><number>7</number></getInvoice>
    backends:
      - {request: GET http://invoices.example/invoices/7, status: 404}
    status: 500
    expect:
      - //detail/b:NoSuchInvoice/b:number = 7

  - name: the balance still comes from the old service
    body: <getBalance xmlns="urn:billing"/>
    backends:
      - request: POST http://billing.example/soap
        soap: <getBalanceResponse xmlns="urn:billing"><balance>5</balance></getBalanceResponse>
    expect:
      - //b:balance = 5
