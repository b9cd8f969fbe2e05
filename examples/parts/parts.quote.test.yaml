cases:
  - name: the main site
    service: main.quote
    inputs: {name: Tape}
    backends:
      - request: GET http://shop.example/part?name=Tape
        type: text/html
        body: <table><tr><td>Price<td>$1,204.00<tr><td>Vendor<td>Reel Deal</table>
    expect:
      - /result/price = 1204

  - name: the mirror stands in for it
    inputs: {name: Tape}
    backends:
      - {request: GET http://shop.example/*, status: 503}
      - request: GET http://mirror.example/p/Tape
        type: text/html
        body: <div class="offer"><span class="cost">1.204,00</span><p>Sold by Reel Deal</p></div>
    degraded: [main.quote]
    expect:
      - /result/price = 1204
      - /result/vendor = 'Reel Deal'
