namespaces:
  soap: http://schemas.xmlsoap.org/soap/envelope/
cases:
  - name: the handler's envelope is the reply
    body: <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><accepted/></s:Body></s:Envelope>
    backends:
      - request: POST http://handlers.example/stamp
        body: <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header><checked/></s:Header><s:Body><accepted/></s:Body></s:Envelope>
    expect:
      - /soap:Envelope/soap:Header/checked
