cases:
  - name: a customer is removed
    inputs: {id: 7}
    backends:
      - {request: POST http://crm.example/soap, containing: <id>7</id>, soap: <removeCustomerResponse/>}
    status: 204
  - name: there is no such customer
    inputs: {id: 8}
    backends:
      - request: POST http://crm.example/soap
        status: 500
        soap: <soap:Fault><faultcode>soap:Client.NotFound</faultcode><faultstring>no</faultstring></soap:Fault>
    status: 404
