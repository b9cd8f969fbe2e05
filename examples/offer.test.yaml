cases:
  - name: stock and price are joined
    inputs: {product: DVD}
    backends:
      - {request: POST http://company.example/hk, soap: <r><Quantity>400</Quantity></r>}
      - {request: POST http://company.example/us, soap: <r><Quantity>250</Quantity></r>}
      - request: GET http://shop.example/prices
        type: text/html
        body: |
          <table><tr><td><table>
          <tr><th>Product<th>Price<th>Vendor
          <tr><td>CD<td>$12.00<td>Disques
          <tr><td>DVD<td>$1,018.50<td>Reel Deal
    expect:
      - /offer/inStock = 650
      - /offer/price = 1018.5
      - count(/offer/vendor) = 1
