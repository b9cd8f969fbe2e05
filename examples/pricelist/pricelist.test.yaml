cases:
  - name: the dearest parts come first
    inputs: {from: 15}
    backends:
      - request: GET http://shop.example/prices
        type: text/html
        body: |
          <table><tr><td><table>
          <tr><th>Product<th>Price<th>Vendor
          <tr><td>CD<td>$12.00<td>Disques
          <tr><td>DVD<td>$18.50<td>Disques
          <tr><td>Tape<td>$1,204.00<td>Reel Deal
    expect:
      - normalize-space(/result) = 'product;price Tape;1.204,00 DVD;18,50'
