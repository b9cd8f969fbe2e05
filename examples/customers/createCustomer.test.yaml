cases:
  - name: a new customer has an address
    body: '{"name": "Night Owl Music"}'
    placeholders: {http.auth.user.id: clerk}
    unwrap: true
    backends:
      - request: POST http://crm.example/soap
        containing: Night Owl Music
        sent_headers: {X-User: clerk}
        soap: <addCustomerResponse><customer><id>7</id><name>Night Owl Music</name></customer></addCustomerResponse>
    status: 201
    reply_headers: {Location: /customers/7}
    json: {id: 7, name: Night Owl Music}
